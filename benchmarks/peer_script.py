"""What a user of another library runs from cron: python peer_script.py FILE PEER

It is as quick as we can make it: DuckDB numbers text ids, and nothing imports pandas.
"""
