"""What surrounds the tabs: the page's layout and colours, the drawer, and the address bar."""
