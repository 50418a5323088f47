from jointfair._cli.app import main

main()
