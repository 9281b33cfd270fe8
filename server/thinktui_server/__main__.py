from thinktui_server.main import main

main()
