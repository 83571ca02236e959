rule plot:
    """Every figure, as PDF and PNG."""
    input:
        upstream=study.inputs("plot"),
    output:
        directory(study.outputs("plot")[0]),
    log:
        study.log("plot"),
    benchmark:
        study.benchmark("plot")
    conda:
        "../../envs/jetloom.yaml"
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        python=PYTHON,
        call=study.call("plot"),
    message:
        "Plotting {wildcards.key}"
    shell:
        RUN_JOB
