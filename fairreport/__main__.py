from fairreport.cli import main

main(prog_name="fairreport")
