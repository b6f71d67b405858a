def use_constants_without(field):
    pass
