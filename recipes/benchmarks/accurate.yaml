# Another name for default.
#   keras-cbp fit accurate --source lab/ --target field/
extends: default
