# The accurate recipe on the six Office-31 tasks.
#   keras-cbp sweep office31_accurate
extends: office31_default
backbone: {name: google/siglip2-base-patch16-224}
