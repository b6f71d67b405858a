"""What human labels cost: time models, labelling policies and their simulation."""
