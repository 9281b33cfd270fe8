from thinktui.cli.main import main

main()
