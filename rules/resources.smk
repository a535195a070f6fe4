# What jobs ask a cluster for, and how the heavy stages are spread over it.

GPU = int(SETTINGS.gpu)


@cache
def load_of(name):
    return Load.of(SURVEYS[name])


def estimate(base):
    """Memory in MB or run time in minutes. Every estimate grows on a retry."""
    return lambda wildcards, attempt: attempt * base


def memory(base, photo=0, pixel=0, point=0, vertex=0):
    """In MB: so much for each photo, and so many bytes for each labelled point, for each point
    of the surface, and for each pixel of the photo that each thread holds."""

    def of_survey(wildcards, threads, attempt):
        load = load_of(wildcards.name)
        own = photo * load.photos + pixel * load.megapixels * threads + vertex * load.points
        own += point * load.labelled / (load.parts if "part" in wildcards.keys() else 1)
        return round(attempt * (base + own))

    return of_survey


def minutes(photo=0, megapixel=0, million_points=0):
    """From the seconds that each takes on one slow core. Threads help by less than their number."""

    def of_survey(wildcards, threads, attempt):
        load = load_of(wildcards.name)
        seconds = (
            load.photos * (photo + megapixel * load.megapixels) + million_points * load.labelled
        )
        seconds /= load.parts if "part" in wildcards.keys() else 1
        return round(attempt * (5 + seconds / 60 / threads**0.5))

    return of_survey


def light_threads(wildcards):
    """A small survey's light stages mostly start Python, so they are better run side by side."""
    load = load_of(wildcards.name)
    return min(1 + int(load.photos * load.megapixels / 100), 8)


def parts(wildcards):
    return load_of(wildcards.name).parts


def each_part(pattern, least=2):
    """A survey of fewer parts than `least` does the work in the job that would gather them."""

    def of_survey(wildcards):
        count = parts(wildcards)
        return expand(pattern, name=wildcards.name, part=range(count if count >= least else 0))

    return of_survey


def unless_spread(whole, gathering):
    """What a job asks for if it does the work itself, or else if it only gathers the parts."""

    def of_survey(wildcards, threads, attempt):
        return whole(wildcards, threads, attempt) if parts(wildcards) == 1 else attempt * gathering

    return of_survey


def group_of(stage):
    """Small jobs that follow one another go to a cluster as one."""
    return lambda wildcards: f"{stage}_{wildcards.name}"
