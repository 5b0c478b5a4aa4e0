# The default recipe on SigLIP 2: a download of 1.5 GB, and features take about twice as long.
#   keras-cbp fit accurate --source lab/ --target field/
extends: default
backbone: {name: google/siglip2-base-patch16-224}
