# Generalised zero-shot learning on CUB. Not measured.
#   keras-cbp fit zero_shot_cub
extends: zero_shot_awa1
source: data/xlsa17/data/CUB
method: {generated_ratio: 2}
