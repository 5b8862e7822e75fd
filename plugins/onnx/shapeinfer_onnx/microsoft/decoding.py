"""Whole decoding loops in one operator. Their outputs are padded to the longest length, so the decoder isn't needed."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Int
from shapeinfer_onnx.dialects import microsoft

_PROMPT = typed("int32", 2, 5)
_LONGEST = constant([20], "int32")
_BEAMS = _LONGEST, None, constant([4], "int32"), constant([2], "int32")
_MASKS = ["repetition_penalty?", "vocab_mask?", "prefix_vocab_mask?", "attention_mask?"]
_BEAM_INPUTS = [
    "input_ids", "max_length", "min_length?", "num_beams", "num_return_sequences", "length_penalty?", *_MASKS,
    "decoder_input_ids?", "logits_processor?",
]  # fmt: skip


class SearchParams(Params):
    vocab_size: Int = -1
    ignored = (
        "beginning_timestamp_token_id", "custom", "decoder", "decoder_output_cross_qk", "decoder_start_token_id",
        "early_stopping", "encoder", "eos_token_id", "filter_value", "init_decoder", "min_tokens_to_keep", "model_type",
        "no_repeat_ngram_size", "no_speech_token_id", "no_timestamps_token_id", "pad_token_id", "presence_penalty",
        "start_of_lm_token_id", "temperature", "top_p", "transcribe_token_id", "translate_token_id",
    )  # fmt: skip


def _batch(ctx: Context, prompt: Tensor) -> Dim:
    return ctx.fresh("unknown_rank") if prompt.shape is None else ctx.dims(prompt, min_rank=2, what="the prompt")[0]


def _vocabulary(ctx: Context, params: SearchParams) -> Dim:
    return params.vocab_size if params.vocab_size > 0 else ctx.fresh("missing_value", 1)


@microsoft.rule(
    "GreedySearch",
    kind="other",
    example=example(_PROMPT, _LONGEST),
    inputs=["input_ids", "max_length", "min_length?", *_MASKS],
)
def greedy_search(
    ctx: Context, params: SearchParams, prompt: Tensor, longest: Tensor, *rest: Tensor | None
) -> list[Tensor]:
    """Generate text by taking the likeliest token at each step."""
    ctx.count_macs(None)  # the decoder's, for as many steps as the data decides
    batch = _batch(ctx, prompt)
    outputs = [Tensor((batch, ctx.size(longest, "max_length", min=1)), "int32")]
    if (ctx.num_outputs or 1) > 1:
        outputs.append(Tensor((batch, _vocabulary(ctx, params))))
    return outputs


microsoft.variant(
    greedy_search,
    "Sampling",
    summary="Generate text by drawing a token at each step.",
    inputs=["input_ids", "max_length", "min_length?", *_MASKS, "presence_mask?", "seed?"],
)


@microsoft.rule("BeamSearch", kind="other", example=example(_PROMPT, *_BEAMS), inputs=_BEAM_INPUTS)
def beam_search(
    ctx: Context,
    params: SearchParams,
    prompt: Tensor,
    longest: Tensor,
    shortest: Tensor | None,
    beams: Tensor,
    returned: Tensor,
    length_penalty: Tensor | None = None,
    repetition_penalty: Tensor | None = None,
    *rest: Tensor | None,
) -> list[Tensor]:
    """Generate the likeliest texts, and their scores."""
    ctx.count_macs(None)  # the decoder's, for as many steps as the data decides
    batch = _batch(ctx, prompt)
    length = ctx.size(longest, "max_length", min=1)
    count = ctx.size(returned, "num_return_sequences", min=1)
    dtype = ops.first_dtype(length_penalty, repetition_penalty)
    outputs = [Tensor((batch, count, length), "int32"), Tensor((batch, count), dtype)]
    if (ctx.num_outputs or 2) > 2:
        # How many steps are scored depends on the decoder's own prompt.
        steps = ctx.fresh("data", 0, length)
        width = ctx.size(beams, "num_beams", min=1)
        scores = Tensor((steps, batch, width, _vocabulary(ctx, params)), dtype)
        # Whisper also gives its cross attention, and each sample's probability of holding no speech.
        outputs += [scores, Tensor(None), Tensor((batch,))]
    return outputs


microsoft.variant(
    beam_search,
    "WhisperBeamSearch",
    summary="Transcribe speech to the likeliest texts, and give their scores.",
    example=example([2, 80, 3000], *_BEAMS),
    inputs=[*_BEAM_INPUTS, "cross_qk_layer_head?", "extra_decoding_ids?", "temperature?"],
)


@microsoft.rule(
    "NGramRepeatBlock",
    kind="other",
    example=example(typed("int64", 2, 5), [2, 100], ngram_size=2),
    ignored=["ngram_size"],
)
def block_repeats(ctx: Context, params: Params, input_ids: Tensor, scores: Tensor) -> Tensor:
    """Rule out the tokens that would repeat an n-gram."""
    size = ctx.match(scores=(scores, "batch vocabulary"), input_ids=(input_ids, "batch _"))
    return scores.with_shape((size["batch"], size["vocabulary"]))
