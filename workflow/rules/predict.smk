rule predict:
    """Score the validation and test jets."""
    input:
        upstream=study.inputs("predict"),
    output:
        study.outputs("predict"),
    log:
        study.log("predict"),
    benchmark:
        study.benchmark("predict")
    conda:
        "../../envs/jetloom.yaml"
    threads: study.threads("predict")
    resources:
        mem_mb=growing(2000, per_input_mb=1, most=8000),
        runtime=growing(20, per_input_mb=0.05),
    params:
        python=PYTHON,
        call=study.call("predict"),
    message:
        "Predicting with {wildcards.key}"
    shell:
        RUN_JOB
