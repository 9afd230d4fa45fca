"""Tenants who share a database, and the tables that are built for each."""

import json
from contextlib import suppress

import pytest

import sqlsim

pytestmark = pytest.mark.parametrize("engine", ["postgres"])
SETTING = "current_setting('app.tenant', true)"
COLUMNS = {"user": "who", "item": "what"}
BASKETS = {1: "ab", 2: "abc", 3: "bc", 4: "a"}


class Shop:
    """Tenants p and q have the items p-a, p-b and so on. Users from 10 are q's."""

    def __init__(self, database):
        self.database, self.rows = database, database.rows
        self.roles = {tenant: f"{tenant}_{database.name()}" for tenant in "pq"}
        self.everyone = ", ".join(self.roles.values())
        schema, team = database.schema, database.name()
        self.rows(
            f"""CREATE ROLE {team}; GRANT ALL ON SCHEMA {schema} TO {team};
            CREATE TABLE orders (tenant TEXT, who INT, what TEXT);
            GRANT SELECT ON orders TO {team}"""
        )
        for tenant, role in self.roles.items():
            self.rows(f"CREATE ROLE {role} IN ROLE {team}")
            for user, items in BASKETS.items():
                self.buy(tenant, user, items)
        for maker in ("current_user", self.everyone):
            self.rows(
                f"ALTER DEFAULT PRIVILEGES FOR ROLE {maker} IN SCHEMA {schema}"
                f" GRANT ALL ON TABLES TO {team}"
            )

    def buy(self, tenant, user, items):
        user += 10 * (tenant == "q")
        self.database.insert("orders", [(tenant, user, f"{tenant}-{item}") for item in items])

    def everyone_buys(self):
        self.be(None)
        for tenant in "pq":
            self.buy(tenant, 5, "ad")

    def policy(self, table, condition):
        self.rows(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        self.rows(f"CREATE POLICY own ON {table} USING ({condition})")

    def be(self, tenant, role=None):
        self.rows(f"SET ROLE {self.roles[role or tenant]}" if tenant else "RESET ROLE")
        self.rows(f"SET app.tenant = '{tenant}'" if tenant else "RESET app.tenant")

    def connect(self, **source):
        source = source or {"table": "orders"}
        return sqlsim.connect(self.database.connection, **source, **COLUMNS)

    def holds(self, name):
        column = "item_id" if "lists" in name else "neighbour_id"
        return {item for (item,) in self.rows(f"SELECT {column} FROM {name}")}

    def forget_scopes(self):
        """As in formats 3 and 4."""
        for name, text in self.rows("SELECT name, details FROM sqlsim_objects"):
            details = {key: each for key, each in json.loads(text).items() if key != "scope"}
            older = self.database.literal(json.dumps(details))
            self.rows(f"UPDATE sqlsim_objects SET details = {older} WHERE name = '{name}'")


@pytest.fixture
def shop(database):
    return Shop(database)


def items(tenant, letters):
    return {f"{tenant}-{letter}" for letter in letters}


def told_apart(shop, how):
    """Gives the source, and whether the tenants have a role each."""
    source = {"table": "orders"}
    if how == "a policy on the role":
        shop.policy("orders", "tenant = left(current_user, 1)")
    elif how == "a policy for each role":
        shop.rows("ALTER TABLE orders ENABLE ROW LEVEL SECURITY")
        for tenant, role in shop.roles.items():
            shop.rows(f"CREATE POLICY {tenant} ON orders TO {role} USING (tenant = '{tenant}')")
    elif how == "a view on the role":
        shop.rows("CREATE VIEW mine AS SELECT * FROM orders WHERE tenant = left(user, 1)")
        source = {"table": "mine"}
    elif how == "a policy on a setting":
        shop.policy("orders", f"tenant = {SETTING}")
    elif how == "a setting behind functions":
        shop.rows(
            """CREATE FUNCTION setting(name text) RETURNS text STABLE LANGUAGE plpgsql
                AS 'BEGIN RETURN current_setting(name, true); END';
            CREATE FUNCTION "Who Am I"() RETURNS text LANGUAGE sql
                AS $$SELECT setting('app.tenant')$$"""
        )
        shop.policy("orders", 'tenant = "Who Am I"()')
    elif how == "a setting behind views":
        shop.rows(f"CREATE VIEW own AS SELECT * FROM orders WHERE tenant = {SETTING}")
        shop.rows("CREATE VIEW mine AS SELECT who, what FROM own")
        source = {"table": f"{shop.database.schema}.mine"}
    else:
        source = {"query": f"SELECT who, what FROM orders WHERE tenant = {SETTING}"}
    return source, "role" in how


@pytest.mark.parametrize(
    "how",
    [
        "a policy on the role",
        "a policy for each role",
        "a view on the role",
        "a policy on a setting",
        "a setting behind functions",
        "a setting behind views",
        "a setting in the query",
    ],
)
def test_a_table_is_refreshed_only_from_the_rows_that_it_was_built_to_see(shop, how):
    source, by_role = told_apart(shop, how)
    for tenant in "pq":
        shop.be(tenant, role=None if by_role else "p")
        live = shop.connect(**source).similarity("jaccard")
        live.build(f"near_{tenant}").recommend_all(f"lists_{tenant}")
        live.recommend_all(f"live_lists_{tenant}")
    shop.everyone_buys()
    tables = ("near", "lists", "live_lists")
    before = {f"{name}_{each}": shop.holds(f"{name}_{each}") for name in tables for each in "pq"}

    ratings = shop.connect(**source)
    with suppress(sqlsim.Error):
        ratings.refresh(force=True)  # from cron, as the owner
    assert {name: shop.holds(name) for name in before} == before
    with pytest.raises(sqlsim.Error, match=r"(?s)near_p.* stays as it is.*near_q"):
        ratings.refresh()

    shop.be("p")
    reports = ratings.refresh()
    for name in tables:
        assert "p-d" in shop.holds(f"{name}_p") <= items("p", "abcd")
        assert shop.holds(f"{name}_q") == before[f"{name}_q"]
    theirs = {f"{name}_q" for name in tables}
    assert {each.name for each in reports if each.left} == theirs
    assert {each.name for each in ratings.status() if each.problem} == theirs
    assert {each.stale for each in ratings.status() if not each.problem} == {False}
    for name in theirs:
        with pytest.raises(sqlsim.Error, match="the role" if by_role else r"'app\.tenant'"):
            ratings.refresh(name)


def test_a_role_that_gains_or_lacks_the_right_to_see_everything_refreshes_nothing(shop):
    shop.policy("orders", f"tenant = {SETTING}")
    everything = shop.connect().similarity("jaccard").build("everything")
    shop.be("p")
    near = shop.connect().similarity("jaccard").build("near")
    with pytest.raises(sqlsim.Error, match="free of row-level security on 'orders'"):
        everything.refresh()
    shop.everyone_buys()
    shop.rows(f"ALTER ROLE {shop.roles['p']} BYPASSRLS")
    shop.be("p")
    with pytest.raises(sqlsim.Error, match="under row-level security on 'orders'"):
        near.refresh()
    everything.refresh()
    assert shop.holds("near") == items("p", "abc")
    assert shop.holds("everything") == items("p", "abcd") | items("q", "abcd")


@pytest.mark.parametrize("case", ["no policy", "no policy, format 4", "the same setting"])
def test_another_role_that_sees_the_same_rows_refreshes(shop, case):
    if case == "the same setting":
        shop.policy("orders", f"tenant = {SETTING}")
    shop.be("p")
    shop.connect().similarity("jaccard").build("near").recommend_all("lists")
    if "format 4" in case:
        shop.forget_scopes()
    shop.everyone_buys()
    shop.be("p" if case == "the same setting" else "q", role="q")
    shop.connect().refresh()
    assert "p-d" in shop.holds("near") & shop.holds("lists")


@pytest.mark.parametrize("source", [{"table": "sales"}, {"query": "SELECT * FROM Sales"}])
@pytest.mark.parametrize("has_scope", [True, False])
def test_tenants_that_differ_by_search_path(shop, source, has_scope):
    def use(*tenants):
        shop.rows(f"SET search_path = {', '.join([home, *(f'{home}_{each}' for each in tenants)])}")

    home = shop.database.schema
    for tenant in "pq":
        shop.rows(
            f"""CREATE SCHEMA {home}_{tenant};
            CREATE VIEW {home}_{tenant}.sales AS SELECT * FROM orders WHERE tenant = '{tenant}'"""
        )
    use("p")
    near = shop.connect(**source).similarity("jaccard").build("near")
    if not has_scope:
        shop.forget_scopes()
    shop.everyone_buys()
    use("q")
    with pytest.raises(sqlsim.Error, match="search path" if has_scope else "no record"):
        near.refresh()
    assert shop.holds("near") == items("p", "abc")
    if has_scope:
        use("p", "q")
        near.refresh()
        assert shop.holds("near") == items("p", "abcd")


def test_a_table_with_no_record_of_its_tenant_waits_to_be_built_again(shop):
    shop.policy("orders", f"tenant = {SETTING}")
    shop.be("p")
    near = shop.connect().similarity("jaccard").build("near")
    near.recommend_all("lists")
    shop.forget_scopes()
    shop.everyone_buys()
    for tenant in (None, "q", "p"):
        shop.be(tenant)
        with pytest.raises(sqlsim.Error, match=r"(?s)'near' has no record.*'lists' has no record"):
            shop.connect().refresh()
    assert shop.holds("near") == items("p", "abc")
    shop.connect().similarity("jaccard").build("near")
    assert not near.refresh().left


def test_a_setting_is_not_stored_and_one_that_cannot_be_named_stops_a_refresh(shop):
    shop.rows("SET app.tenant = 'p'; SET app.token = 'hunter2'")
    query = "SELECT * FROM orders WHERE current_setting({}) > ''"
    shop.connect(query=query.format("'app.token'")).similarity().build("near")
    assert "hunter2" not in str(shop.rows("SELECT details FROM sqlsim_objects"))
    near = shop.connect(query=query.format("'app.' || 'tenant'")).similarity().build("near")
    with pytest.raises(sqlsim.Error, match="computed name"):
        near.refresh()


def test_lists_keep_the_tenant_that_their_filter_was_read_as(shop):
    shop.be("p")
    near = shop.connect().similarity("jaccard").build("near")
    near.recommend_all("lists", among=f"SELECT what FROM orders WHERE tenant = {SETTING}")
    shop.everyone_buys()
    shop.be("q")
    assert [bool(each.left) for each in shop.connect().refresh()] == [False, True]
    assert shop.holds("lists") <= items("p", "abc")


@pytest.mark.parametrize("column", ["id", "neighbour_id"])
@pytest.mark.parametrize("model", ["recommender", "items", "users"])
def test_a_policy_on_a_stored_table_covers_its_items(shop, model, column):
    ratings = shop.connect()
    live = ratings.recommender() if model == "recommender" else ratings.similarity(of=model)
    near = live.build("near")
    near.create_macro("picks", "recommend")
    tenant = f"CASE WHEN {column} < 10 THEN 'p' ELSE 'q' END"
    shop.policy("near", f"{tenant if model == 'users' else f'left({column}, 1)'} = {SETTING}")
    assert len(near.popular()) == 6
    for tenant in "pq":
        shop.be(tenant)
        own = items(tenant, "abc")
        assert {each.item for each in near.popular()} == own
        assert {each.item for each in near.recommend(99)} == own
        assert {item for (item,) in shop.rows("SELECT item_id FROM picks(99)")} == own
        assert {each.item for each in near.recommend(4)} <= own
        near.recommend_all(f"lists_{tenant}")
        assert set() < shop.holds(f"lists_{tenant}") <= own
    shop.everyone_buys()
    with suppress(sqlsim.Error):
        ratings.refresh()
    assert shop.holds("lists_p") <= items("p", "abc")
    shop.be("p")
    with pytest.raises(sqlsim.Error, match="policy hides some of 'near'"):
        near.refresh()
    ratings.refresh()
    assert "p-d" in shop.holds("lists_p") <= items("p", "abcd")
