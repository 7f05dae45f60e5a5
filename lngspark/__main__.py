from lngspark.cli import main

main()
