"""The sidebar: the trend, the arms and the policies."""
