"""A face space, a gallery and a judge: training, editing and asking them."""
