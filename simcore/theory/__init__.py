"""What theory predicts. It sees the process, never the draws.

Modules write `import scipy` and then `scipy.special.…`, which loads the subpackage on first use and so keeps it out of
start-up.
"""
