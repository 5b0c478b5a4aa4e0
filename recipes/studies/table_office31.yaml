# Every method on the six Office-31 tasks, with frozen ResNet-50 features.
#   keras-cbp sweep table_office31
# Each weight is the best of three that benchmarks/tune_methods.py tried. MRAN needs feature maps.
extends: office31_resnet50
backbone: {frozen: true}
method: {name: source_only}
train: {steps: 400, balanced: true}
outputs: {model: false, report: false}
sweep:
  variant:
    source_only: {method.name: source_only}
    cbp: {method.name: cbp, method.weight: 0.09, method.head_weight: 0.03}
    minmax: {method.name: minmax, method.weight: 0.3}
    atm: {method.name: atm, method.weight: 1.0}
    bcdm: {method.name: bcdm, method.weight: 0.003}
    cdan: {method.name: cdan, method.weight: 3.0}
    coral: {method.name: coral, method.weight: 2.4}
    dan: {method.name: dan, method.weight: 0.3}
    dann: {method.name: dann, method.weight: 3.0}
    dfa: {method.name: dfa, method.weight: 0.15}
    dfcm: {method.name: dfcm, method.weight: 0.3}
    dsan: {method.name: dsan, method.weight: 1.5}
    mcc: {method.name: mcc, method.weight: 3.0}
    mcd: {method.name: mcd, method.weight: 0.9}
    mdd: {method.name: mdd, method.weight: 0.1}
    star: {method.name: star, method.weight: 0.3}
    vada: {method.name: vada, method.weight: 0.003}
  data:
    A-W: {source: data/office31/amazon, target: data/office31/webcam}
    A-D: {source: data/office31/amazon, target: data/office31/dslr}
    W-A: {source: data/office31/webcam, target: data/office31/amazon}
    W-D: {source: data/office31/webcam, target: data/office31/dslr}
    D-A: {source: data/office31/dslr, target: data/office31/amazon}
    D-W: {source: data/office31/dslr, target: data/office31/webcam}
  train.seed: [0, 1, 2]
