"""Laws, the model, least squares and theory: numpy and scipy only.

Modules write `import scipy` and then `scipy.special.…`, which loads the subpackage on first use
and so keeps it out of start-up.
"""
