"""Generated prose whose authors differ in their habits, and the layouts that hold it."""

import json
import random
from functools import cache
from itertools import accumulate

_SMALL_WORDS = """the of and to a in that it is was for on with as but at by this not from or have
they which you were all we when there can if would their so what about more upon while though very
just also then than been some could only such these must might rather quite however thus"""
_OTHER_WORDS = """house river morning letter garden window people water evening village answer
question friend mother country reason market winter summer church school table street paper story
walked looked thought found wanted opened turned asked called seemed began brought heard wrote kept
little great young early small large quiet bright heavy simple strange common slowly nearly often"""
WORDS = (_SMALL_WORDS + " " + _OTHER_WORDS).split()


@cache
def _habits(author):
    chance = random.Random(f"habits {author}")
    weights = [chance.lognormvariate(0, 0.8) / (rank + 8) ** 0.7 for rank in range(len(WORDS))]
    marks = [chance.lognormvariate(0, 1) * usual for usual in (3, 0.4, 0.3, 0.3)]
    return list(accumulate(weights)), marks, chance.randint(8, 22)


def prose(author, seed=0, words=400):
    weights, marks, sentence_length = _habits(author)
    chance = random.Random(f"{author} {seed}")
    sentences = []
    while words > 0:
        length = max(3, round(chance.gauss(sentence_length, 4)))
        chosen = chance.choices(WORDS, cum_weights=weights, k=length)
        if length > 6:
            chosen[length // 2] += chance.choices([",", ";", ":", " -"], marks)[0]
        sentences.append(" ".join(chosen).capitalize() + chance.choice("....?!"))
        words -= length
    return " ".join(sentences)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_jsonl(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def author_texts(authors=4, texts=3, words=400, first=0):
    names = [f"author{number:02d}" for number in range(first, first + authors)]
    return {name: [prose(name, seed, words) for seed in range(texts)] for name in names}


def write_authors(folder, given=None, **sizes):
    for author, own in (given or author_texts(**sizes)).items():
        for number, text in enumerate(own):
            write(folder / author / f"{number}.txt", text)
    return folder


def write_questioned(folder, authors=4, words=400):
    """One text per author, named after them."""
    for number in range(authors):
        write(folder / f"author{number:02d}.txt", prose(f"author{number:02d}", "new", words))
    return folder


def write_problems(folder, count=10, tag="p", words=400):
    """PAN folders. Even-numbered problems are same-author."""
    truth = []
    for number in range(count):
        name = f"{tag}{number:03d}"
        for seed in range(1 + number % 3):
            write(folder / name / f"known{seed + 1:02d}.txt", prose(name, seed, words))
        writer = f"not {name}" if number % 2 else name
        write(folder / name / "unknown.txt", prose(writer, "new", words))
        truth.append(f"{name} {'YN'[number % 2]}\n")
    write(folder / "truth.txt", "".join(truth))
    return folder
