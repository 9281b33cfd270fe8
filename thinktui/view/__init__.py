"""What the monitor shows and where the user is in it. No Textual here: the widgets only draw this state."""
