"""The library that compiled programs link, in the Python subset that `subset` describes.

CPython imports these modules only to read their signatures, layouts and constants.
"""
