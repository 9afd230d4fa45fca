{# No table changes. From this format on, a recommender's links are free of the trend, which is the
   column `rise` of its table of items, and every stored table has a table of settings beside it. Its
   row in the ledger makes an older sqlsim ask for an upgrade, where it would leave the rise out. #}
