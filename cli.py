"""`python cli.py` in a checkout is the same program as `keras-cbp` once installed."""

from keras_cbp.cli import main

if __name__ == "__main__":
    main()
