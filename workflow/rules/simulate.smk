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
        mem_mb=growing(1500),
        runtime=growing(60),
    params:
        python=PYTHON,
        call=study.call("simulate"),
    message:
        "Simulating {wildcards.key}"
    shell:
        RUN_JOB
