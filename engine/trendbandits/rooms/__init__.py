"""A class plays together: the stored rooms, what each side may do in one, and the results."""
