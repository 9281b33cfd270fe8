import os
import time


def make_older(path, days):
    moment = time.time() - days * 86400
    os.utime(path, (moment, moment))
