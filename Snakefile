include: "workflow/Snakefile"


# `include:` drops the default target, so it is restated here.
rule default:
    default_target: True
    input:
        rules.all.input,
