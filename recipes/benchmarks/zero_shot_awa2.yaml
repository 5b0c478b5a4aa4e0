# Generalised zero-shot learning on AWA2. Not measured.
#   keras-cbp fit zero_shot_awa2
extends: zero_shot_awa1
source: data/xlsa17/data/AWA2
method: {generated_ratio: 2}
