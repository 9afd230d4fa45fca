{# No table changes. From this format on, a stored table has a table of items beside it and more in
   its record, and loaded ratings may have a table of superseded states. Its row in the ledger makes
   an older sqlsim ask for an upgrade, where it would misread the first and neglect the second. #}
