# Your own two folders.
backbone: {name: facebook/dinov2-small}
method: {name: cbp, mcc_weight: 1.0, weight: 0.1, head_weight: 0.03, logit_temperature: 0.05}
train: {steps: 1000}
