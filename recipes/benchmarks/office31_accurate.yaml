# Another name for office31_default.
#   keras-cbp sweep office31_accurate
extends: office31_default
