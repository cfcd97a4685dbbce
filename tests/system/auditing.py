"""What the tests of pbsgrid audit share: planting faults in a result folder."""
import csv
import re

MB = 1 << 20


class Folder:
    """A result folder in which to plant faults. Each change returns the "FILE:LINE" of its row."""

    def __init__(self, run, path):
        self.run, self.path = run, path

    def edit(self, name, change):
        with open(self.path / name, newline="") as file:
            header, *rows = csv.reader(file)
        rows = [dict(zip(header, row)) for row in rows]
        index = change(rows)
        with open(self.path / name, "w", newline="") as file:
            writer = csv.DictWriter(file, header, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        return f"{name}:{index + 2}"

    def find(self, rows, which):
        return next(index for index, row in enumerate(rows)
                    if set(which.split()) <= set(row.values()))

    def set(self, name, which, /, **cells):
        def change(rows):
            index = self.find(rows, which)
            assert cells.keys() <= rows[index].keys()
            rows[index].update(cells)
            return index
        return self.edit(name, change)

    def add(self, name, *cells):
        with open(self.path / name, "a") as file:
            print(*cells, sep=",", file=file)
        return self.edit(name, lambda rows: len(rows) - 1)

    def drop(self, name, which, blamed):
        self.edit(name, lambda rows: bool(rows.pop(self.find(rows, which))))
        return self.set(*blamed)

    def move(self, job, start):
        def change(rows):
            index = self.find(rows, job)
            shift = start - int(rows[index]["starting_time"])
            for column in "starting_time", "finish_time", "waiting_time", "turnaround_time":
                rows[index][column] = int(rows[index][column]) + shift
            return index
        return self.edit("jobs.csv", change)

    def names(self, place, cause):
        done = self.run("pbsgrid", "audit", self.path, status=1)
        printed = done.stdout + done.stderr
        assert re.search(f"{re.escape(str(self.path / place))}: .*{cause}", printed), printed
        assert "No faults" not in printed
