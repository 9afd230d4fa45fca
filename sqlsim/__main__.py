from sqlsim.cli import main

main(prog_name="sqlsim")
