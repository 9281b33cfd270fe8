from thinktui.hooks.main import main

main()
