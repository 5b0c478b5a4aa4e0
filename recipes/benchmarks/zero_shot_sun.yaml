# Generalised zero-shot learning on SUN. Not measured.
#   keras-cbp fit zero_shot_sun
extends: zero_shot_awa1
source: data/xlsa17/data/SUN
method: {generated_ratio: 2, width: 1024}
