from jointfair._cli.app import program

program()
