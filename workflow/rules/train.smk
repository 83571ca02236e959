rule train:
    """One seed of one model."""
    input:
        upstream=study.inputs("train"),
    output:
        study.outputs("train"),
    log:
        study.log("train"),
    benchmark:
        study.benchmark("train")
    conda:
        "../../envs/jetloom.yaml"
    threads: study.threads("train")
    resources:
        **study.resources("train"),
    params:
        python=PYTHON,
        call=study.call("train"),
    message:
        "Training {wildcards.key}"
    shell:
        RUN_JOB
