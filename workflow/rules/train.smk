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
        mem_mb=growing(4000, per_input_mb=2, most=9000),
        runtime=growing(120, per_input_mb=0.5, most=2880),
    params:
        python=PYTHON,
        call=study.call("train"),
    message:
        "Training {wildcards.key}"
    shell:
        RUN_JOB
