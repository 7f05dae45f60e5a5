from lngspark.cli import program

program()
