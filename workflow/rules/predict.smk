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
        **study.resources("predict"),
    params:
        python=PYTHON,
        call=study.call("predict"),
    message:
        "Predicting with {wildcards.key}"
    shell:
        RUN_JOB


rule join:
    """Models' predictions, as the inputs of another."""
    input:
        upstream=study.inputs("join"),
    output:
        study.outputs("join"),
    log:
        study.log("join"),
    benchmark:
        study.benchmark("join")
    conda:
        "../../envs/jetloom.yaml"
    threads: 1
    resources:
        **study.resources("join"),
    params:
        python=PYTHON,
        call=study.call("join"),
    message:
        "Joining the scores for {wildcards.key}"
    shell:
        RUN_JOB
