rule simulate:
    """Pythia and the toy detector, for one seeded shard."""
    input:
        upstream=study.inputs("simulate"),
    output:
        study.outputs("simulate"),
    log:
        study.log("simulate"),
    benchmark:
        study.benchmark("simulate")
    conda:
        "../../envs/jetloom.yaml"
    threads: 1
    resources:
        **study.resources("simulate"),
    params:
        python=PYTHON,
        call=study.call("simulate"),
    message:
        "Simulating {wildcards.key}"
    shell:
        RUN_JOB


rule delphes:
    """Delphes, for one seeded shard."""
    input:
        upstream=study.inputs("delphes"),
    output:
        study.outputs("delphes"),
    log:
        study.log("delphes"),
    benchmark:
        study.benchmark("delphes")
    conda:
        "../../envs/delphes.yaml"
    threads: 1
    resources:
        **study.resources("delphes"),
    params:
        python=PYTHON,
        call=study.call("delphes"),
    message:
        "Simulating {wildcards.key}"
    shell:
        RUN_JOB
