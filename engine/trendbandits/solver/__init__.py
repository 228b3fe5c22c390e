"""The optimal policy, its Q values and the FH-Gittins index, as users and policies ask for them."""
