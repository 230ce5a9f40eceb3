from rmserver.cli import main

main()
