def total(numbers):
    return sum(numbers)


def average(numbers):
    return sum(numbers) / 2
