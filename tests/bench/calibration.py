"""How the cost of --calibrate grows with a log's length and width. Times are CPU times."""
import gzip
import re
import time
from calendar import timegm

from measure import SHARED
from replays import growth, replay

MONTH = 30 * 86400
STAMP = "%m/%d/%Y %H:%M:%S"


def month_of_records():
    """Each as its time, and the fields after that."""
    folder = SHARED / "data" / "accounting" / "torque-kuleuven-2016"
    lines = [line.split(";", 3) for day in sorted(folder.iterdir())
             for line in gzip.decompress(day.read_bytes()).decode().splitlines()]
    return [(timegm(time.strptime(stamp, STAMP)), *fields) for stamp, *fields in lines]


def copy_of(record, month, cluster):
    """So many months later, with jobs of its own, on that cluster's hosts and of its users."""
    stamp, kind, job, text = record
    text = re.sub(r"\b(ctime|qtime|etime|start|end)=([1-9]\d*)",
                  lambda key: f"{key[1]}={int(key[2]) + month * MONTH}", text)
    text = re.sub(r"\br\d+(i\d+)?n\d+", rf"c{cluster}\g<0>", text)
    text = re.sub(r"\buser=", f"user=c{cluster}", text)
    stamp = time.strftime(STAMP, time.gmtime(stamp + month * MONTH))
    return f"{stamp};{kind};{1 + 100 * cluster + month}{job};{text}\n"


def calibrated(work, records, months, clusters):
    with open(work / "long.log", "w") as file:
        file.writelines(copy_of(record, month, cluster) for month in range(months)
                        for record in records for cluster in range(clusters))
    return replay(work, work / "long.log", "--calibrate")


def calibrate(work):
    records = month_of_records()
    one = calibrated(work, records, 1, 1)
    growth("--calibrate, 1 to 12 months", one, calibrated(work, records, 12, 1), 18)
    growth("--calibrate, 1 to 10 clusters", one, calibrated(work, records, 1, 10), 15)


CASES = [calibrate]
