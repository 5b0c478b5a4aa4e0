# Your own two folders: the solver on frozen SigLIP 2, with the class names as evidence.
#   keras-cbp fit --source lab/ --target field/    a download of 750 MB, then some 20 images a second
backbone: {name: google/siglip2-base-patch16-224}
method: {name: auto}
