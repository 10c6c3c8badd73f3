"""BF and its reward in plain Python, a character at a time: the truth for the compiled ones."""


def partners_of(program):
    partners, opened = {}, []
    for place, symbol in enumerate(program):
        if symbol == "[":
            opened.append(place)
        elif symbol == "]" and opened:
            start = opened.pop()
            partners[start], partners[place] = place, start
    return partners


def run(program, given=(), base=256, limit=5000, partners=None):
    """Return the output, the steps taken, and whether the program ended within the limit."""
    partners = partners_of(program) if partners is None else partners
    tape, pointer, place, steps = [0], 0, 0, 0
    unread, output = iter(given), []
    while place < len(program):
        symbol = program[place]
        if symbol == ">":
            pointer += 1
            if pointer == len(tape):
                tape.append(0)
        elif symbol == "<":
            if pointer:
                pointer -= 1
        elif symbol == "+":
            tape[pointer] = (tape[pointer] + 1) % base
        elif symbol == "-":
            tape[pointer] = (tape[pointer] - 1) % base
        elif symbol == "[":
            if not tape[pointer]:
                place = partners.get(place, place)
        elif symbol == "]":
            if tape[pointer]:
                place = partners.get(place, place)
        elif symbol == ".":
            output.append(tape[pointer])
        elif symbol == ",":
            tape[pointer] = next(unread, 0)
        place += 1
        steps += 1
        if steps >= limit:
            return output, steps, False
    return output, steps, True


def reward(program, cases, base=256, limit=5000, length_bonus=1):
    """Return the reward over (input, target) pairs, and whether all of them match."""
    total, is_solved, partners = 0, True, partners_of(program)
    for given, target in cases:
        output, _, has_ended = run(program, given, base, limit, partners)
        if not has_ended:
            return -2 / (4 * len(cases)), False
        distance = sum(abs(a - b) for a, b in zip(output, target, strict=False))
        distance += base * abs(len(output) - len(target))
        total += 1 - distance / (base * max(len(target), 1))
        if distance:
            is_solved = False
        else:
            total += 2 + length_bonus
    return total / (4 * len(cases)), is_solved
