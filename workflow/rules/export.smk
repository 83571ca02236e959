rule onnx:
    """A model as ONNX, checked against torch."""
    input:
        upstream=study.inputs("onnx"),
    output:
        study.outputs("onnx"),
    log:
        study.log("onnx"),
    benchmark:
        study.benchmark("onnx")
    conda:
        "../../envs/jetloom.yaml"
    threads: 1
    resources:
        **study.resources("onnx"),
    params:
        python=PYTHON,
        call=study.call("onnx"),
    message:
        "Exporting {wildcards.key}"
    shell:
        RUN_JOB


rule export:
    """A target: the report, and the current models as results/STUDY/onnx/NAME.onnx."""
    input:
        upstream=study.inputs("export"),
        report=rules.report.output,
    log:
        study.log("export"),
    localrule: True
    conda:
        "../../envs/jetloom.yaml"
    params:
        python=PYTHON,
        call=study.call("export"),
    message:
        "Publishing the exported models"
    shell:
        RUN_JOB
