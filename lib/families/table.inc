/* Written by tests/interop/families.py from transformers 5.27.1. */
static const struct tie AfmoeForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.embed_tokens.weight", .section = ""}, {0}};
static const struct layer_key AfmoeForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 4}, {0}};
static const struct layer_list AfmoeForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = AfmoeForCausalLM_layer_key}, {0}};
static const struct experts AfmoeForCausalLM_experts[] = {
    {.name = "model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "model.layers.*.mlp.experts.down_proj"}, {0}};
static const struct name_rule AfmoeForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules AfmoeForCausalLM_scoped_rules[] = {
    {.rules = AfmoeForCausalLM_name_rule}, {0}};
static const struct family AfmoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AfmoeForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list AfmoeModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = AfmoeForCausalLM_layer_key}, {0}};
static const struct experts AfmoeModel_experts[] = {
    {.name = "layers.*.mlp.experts.gate_up_proj"},
    {.name = "layers.*.mlp.experts.down_proj"}, {0}};
static const struct family AfmoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AfmoeModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list Aimv2Model_layer_list[] = {
    {.prefix = "text_model.encoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Aimv2Model_family = {.base_prefix = "aimv2", .layers = Aimv2Model_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list Aimv2VisionModel_layer_list[] = {
    {.prefix = "encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Aimv2VisionModel_family = {.base_prefix = "aimv2", .embedding = "embeddings.patch_embed.weight", .layers = Aimv2VisionModel_layer_list};
static const struct tie AlbertForMaskedLM_tie[] = {
    {.copy = "predictions.decoder.weight", .source = "albert.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "predictions.decoder.bias", .source = "predictions.bias", .section = "", .by_default = true}, {0}};
static const struct name_rule AlbertForMaskedLM_name_rule[] = {
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")}, {0}};
static const struct scoped_rules AlbertForMaskedLM_scoped_rules[] = {
    {.rules = AlbertForMaskedLM_name_rule}, {0}};
static const struct family AlbertForMaskedLM_family = {.base_prefix = "albert", .embedding = "albert.embeddings.word_embeddings.weight", .head = "predictions.decoder.weight", .ties = AlbertForMaskedLM_tie, .names = AlbertForMaskedLM_scoped_rules};
static const struct family AlbertForPreTraining_family = {.base_prefix = "albert", .embedding = "albert.embeddings.word_embeddings.weight", .head = "predictions.decoder.weight", .classifier = "sop_classifier.classifier.weight", .ties = AlbertForMaskedLM_tie, .names = AlbertForMaskedLM_scoped_rules};
static const struct family AlbertModel_family = {.base_prefix = "albert", .embedding = "embeddings.word_embeddings.weight", .names = AlbertForMaskedLM_scoped_rules};
static const struct family AlbertForSequenceClassification_family = {.base_prefix = "albert", .embedding = "albert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .names = AlbertForMaskedLM_scoped_rules};
static const struct family AlbertForQuestionAnswering_family = {.base_prefix = "albert", .embedding = "albert.embeddings.word_embeddings.weight", .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list AlignModel_layer_list[] = {
    {.prefix = "text_model.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"}, {0}};
static const struct family AlignModel_family = {.base_prefix = "align", .layers = AlignModel_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list AltCLIPModel_layer_list[] = {
    {.prefix = "text_model.roberta.encoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule AltCLIPModel_name_rule[] = {
    {.from = LIST("layer\\."), .to = LIST("layers.")}, {0}};
static const struct name_rule AltCLIPModel_name_rule_[] = {
    {.from = LIST("^vision_model\\.(.+)"), .to = LIST("\\1")}, {0}};
static const struct scoped_rules AltCLIPModel_scoped_rules[] = {
    {.rules = AltCLIPModel_name_rule},
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_model."},
    {.rules = AlbertForMaskedLM_name_rule}, {0}};
static const struct family AltCLIPModel_family = {.base_prefix = "altclip", .layers = AltCLIPModel_layer_list, .names = AltCLIPModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list ApertusForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family ApertusForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list};
static const struct layer_list ApertusModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family ApertusModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list};
static const struct family ApertusForTokenClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list};
static const struct tie Apertus1p5ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.embed_tokens.weight", .section = ""}, {0}};
static const struct layer_list Apertus1p5ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Apertus1p5ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^model\\.language_model\\.(.+)"), .to = LIST("model.\\1")}, {0}};
static const struct name_rule Apertus1p5ForConditionalGeneration_name_rule_[] = {
    {.from = LIST(".weight_g(?!\\w)"), .to = LIST(".parametrizations.weight.original0")},
    {.from = LIST(".weight_v(?!\\w)"), .to = LIST(".parametrizations.weight.original1")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Apertus1p5ForConditionalGeneration_scoped_rules[] = {
    {.rules = Apertus1p5ForConditionalGeneration_name_rule, .scope = "language_model."},
    {.rules = Apertus1p5ForConditionalGeneration_name_rule_}, {0}};
static const struct family Apertus1p5ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Apertus1p5ForConditionalGeneration_layer_list, .names = Apertus1p5ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Apertus1p5Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"}, {0}};
static const struct family Apertus1p5Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Apertus1p5Model_layer_list, .names = Apertus1p5ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct scoped_rules Apertus1p5TextForCausalLM_scoped_rules[] = {
    {.rules = Apertus1p5ForConditionalGeneration_name_rule}, {0}};
static const struct family Apertus1p5TextForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct family Apertus1p5TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct layer_list ArceeForQuestionAnswering_layer_list[] = {
    {.prefix = "transformer.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family ArceeForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embed_tokens.weight", .layers = ArceeForQuestionAnswering_layer_list};
static const struct tie AriaForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.embed_tokens.weight", .section = "", .stored = "language_model.lm_head.weight"}, {0}};
static const struct layer_list AriaForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct experts AriaForConditionalGeneration_experts[] = {
    {.name = "model.language_model.layers.*.mlp.experts.gate_up_proj", .transposed = true},
    {.name = "model.language_model.layers.*.mlp.experts.down_proj", .transposed = true}, {0}};
static const struct name_rule AriaForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^vision_tower(?!\\w)"), .to = LIST("model.vision_tower")},
    {.from = LIST("^multi_modal_projector(?!\\w)"), .to = LIST("model.multi_modal_projector")}, {0}};
static const struct name_rule AriaForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^language_model.model(?!\\w)"), .to = LIST("language_model")}, {0}};
static const struct name_rule AriaForConditionalGeneration_name_rule__[] = {
    {.from = LIST("mlp\\.experts\\.fc1\\.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj")},
    {.from = LIST("mlp\\.experts\\.fc2\\.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj")}, {0}};
static const struct name_rule AriaForConditionalGeneration_name_rule___[] = {
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules AriaForConditionalGeneration_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule__, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family AriaForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = AriaForConditionalGeneration_layer_list, .experts = AriaForConditionalGeneration_experts, .names = AriaForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list AriaModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct experts AriaModel_experts[] = {
    {.name = "language_model.layers.*.mlp.experts.gate_up_proj", .transposed = true},
    {.name = "language_model.layers.*.mlp.experts.down_proj", .transposed = true}, {0}};
static const struct scoped_rules AriaModel_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule_},
    {.rules = AriaForConditionalGeneration_name_rule__, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family AriaModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = AriaModel_layer_list, .experts = AriaModel_experts, .names = AriaModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct experts AriaTextForCausalLM_experts[] = {
    {.name = "model.layers.*.mlp.experts.gate_up_proj", .transposed = true},
    {.name = "model.layers.*.mlp.experts.down_proj", .transposed = true}, {0}};
static const struct scoped_rules AriaTextForCausalLM_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule__}, {0}};
static const struct family AriaTextForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AriaTextForCausalLM_experts, .names = AriaTextForCausalLM_scoped_rules};
static const struct experts AriaTextModel_experts[] = {
    {.name = "layers.*.mlp.experts.gate_up_proj", .transposed = true},
    {.name = "layers.*.mlp.experts.down_proj", .transposed = true}, {0}};
static const struct family AriaTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AriaTextModel_experts, .names = AriaTextForCausalLM_scoped_rules};
static const struct layer_list ASTForAudioClassification_layer_list[] = {
    {.prefix = "audio_spectrogram_transformer.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule ASTForAudioClassification_name_rule[] = {
    {.from = LIST("encoder\\.layer\\."), .to = LIST("layers.")},
    {.from = LIST("attention.query(?!\\w)"), .to = LIST("q_proj")},
    {.from = LIST("attention.key(?!\\w)"), .to = LIST("k_proj")},
    {.from = LIST("attention.value(?!\\w)"), .to = LIST("v_proj")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("intermediate.dense(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("output.dense(?!\\w)"), .to = LIST("mlp.fc2")}, {0}};
static const struct scoped_rules ASTForAudioClassification_scoped_rules[] = {
    {.rules = ASTForAudioClassification_name_rule, .scope = ""}, {0}};
static const struct family ASTForAudioClassification_family = {.base_prefix = "audio_spectrogram_transformer", .classifier = "classifier.dense.weight", .layers = ASTForAudioClassification_layer_list, .names = ASTForAudioClassification_scoped_rules};
static const struct scoped_rules ASTModel_scoped_rules[] = {
    {.rules = ASTForAudioClassification_name_rule}, {0}};
static const struct family ASTModel_family = {.base_prefix = "audio_spectrogram_transformer", .layers = ApertusModel_layer_list, .names = ASTModel_scoped_rules};
static const struct layer_key AudioFlamingo3ForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\"]", .period = 1}, {0}};
static const struct layer_list AudioFlamingo3ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule AudioFlamingo3ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^audio_tower(?!\\w)"), .to = LIST("model.audio_tower")},
    {.from = LIST("^multi_modal_projector(?!\\w)"), .to = LIST("model.multi_modal_projector")}, {0}};
static const struct scoped_rules AudioFlamingo3ForConditionalGeneration_scoped_rules[] = {
    {.rules = AudioFlamingo3ForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family AudioFlamingo3ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = AudioFlamingo3ForConditionalGeneration_layer_list, .names = AudioFlamingo3ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list AudioFlamingo3Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule AudioFlamingo3Model_name_rule[] = {
    {.from = LIST("^language_model.model(?!\\w)"), .to = LIST("language_model")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules AudioFlamingo3Model_scoped_rules[] = {
    {.rules = AudioFlamingo3Model_name_rule}, {0}};
static const struct family AudioFlamingo3Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = AudioFlamingo3Model_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family AudioFlamingo3Encoder_family = {.base_prefix = "model", .embedding = "conv1.weight", .layers = ApertusModel_layer_list};
static const struct layer_key AXK1ForCausalLM_layer_key[] = {
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list AXK1ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = AXK1ForCausalLM_layer_key}, {0}};
static const struct name_rule AXK1ForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("post_mlp_layernorm(?!\\w)"), .to = LIST("mlp.post_mlp_layernorm")}, {0}};
static const struct scoped_rules AXK1ForCausalLM_scoped_rules[] = {
    {.rules = AXK1ForCausalLM_name_rule}, {0}};
static const struct family AXK1ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AXK1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AXK1ForCausalLM_scoped_rules};
static const struct layer_list AXK1Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = AXK1ForCausalLM_layer_key}, {0}};
static const struct family AXK1Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AXK1Model_layer_list, .experts = AfmoeModel_experts, .names = AXK1ForCausalLM_scoped_rules};
static const struct family AXK1ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = AXK1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AXK1ForCausalLM_scoped_rules};
static const struct layer_key AXK2ForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"indexed_attention\"]", .period = 1},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list AXK2ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = AXK2ForCausalLM_layer_key}, {0}};
static const struct name_rule AXK2ForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("W_down(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("W_up(?!\\w)"), .to = LIST("mlp.fc2")},
    {.from = LIST("self_attn\\.q_b_proj\\."), .to = LIST("self_attn.q_gate_proj.")}, {0}};
static const struct scoped_rules AXK2ForCausalLM_scoped_rules[] = {
    {.rules = AXK2ForCausalLM_name_rule}, {0}};
static const struct family AXK2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AXK2ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AXK2ForCausalLM_scoped_rules};
static const struct layer_list AXK2Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = AXK2ForCausalLM_layer_key}, {0}};
static const struct family AXK2Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AXK2Model_layer_list, .experts = AfmoeModel_experts, .names = AXK2ForCausalLM_scoped_rules};
static const struct family AXK2ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = AXK2ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AXK2ForCausalLM_scoped_rules};
static const struct tie AyaVisionForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.embed_tokens.weight", .section = "", .by_default = true, .stored = "language_model.lm_head.weight"}, {0}};
static const struct layer_list AyaVisionForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AfmoeForCausalLM_layer_key},
    {.prefix = "model.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules AyaVisionForConditionalGeneration_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family AyaVisionForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = AyaVisionForConditionalGeneration_layer_list, .names = AyaVisionForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list AyaVisionModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AfmoeForCausalLM_layer_key},
    {.prefix = "vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules AyaVisionModel_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule_},
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family AyaVisionModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = AyaVisionModel_layer_list, .names = AyaVisionModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_key BailingHybridForCausalLM_layer_key[] = {
    {.name = "expert_swiglu_limit_list", .pattern = "[0]", .period = 1},
    {.name = "layer_types", .pattern = "[\"linear_attention\", \"linear_attention\", \"linear_attention\", \"linear_attention\", \"linear_attention\", \"full_attention\"]", .period = 6},
    {.name = "mlp_layer_types"},
    {.name = "share_expert_swiglu_limit_list", .pattern = "[0]", .period = 1}, {0}};
static const struct layer_list BailingHybridForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = BailingHybridForCausalLM_layer_key}, {0}};
static const struct name_rule BailingHybridForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("^model\\.word_embeddings\\."), .to = LIST("model.embed_tokens.")},
    {.from = LIST("\\.attention\\."), .to = LIST(".self_attn.")},
    {.from = LIST("self_attn\\.f_proj\\."), .to = LIST("self_attn.forget_gate.f_proj.")},
    {.from = LIST("self_attn\\.dt_bias(?!\\w)"), .to = LIST("self_attn.forget_gate.dt_bias")},
    {.from = LIST("self_attn\\.A_log(?!\\w)"), .to = LIST("self_attn.forget_gate.A_log")},
    {.from = LIST("q_conv1d.weight(?!\\w)", "k_conv1d.weight(?!\\w)", "v_conv1d.weight(?!\\w)"), .to = LIST("conv1d.weight"), .conversion = CONVERT_JOIN},
    {.from = LIST("\\.self_attn\\.dense\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.mlp\\.gate\\.expert_bias(?!\\w)"), .to = LIST(".mlp.gate.e_score_correction_bias")}, {0}};
static const struct scoped_rules BailingHybridForCausalLM_scoped_rules[] = {
    {.rules = BailingHybridForCausalLM_name_rule}, {0}};
static const struct family BailingHybridForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = BailingHybridForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = BailingHybridForCausalLM_scoped_rules};
static const struct layer_list BailingHybridModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = BailingHybridForCausalLM_layer_key}, {0}};
static const struct family BailingHybridModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = BailingHybridModel_layer_list, .experts = AfmoeModel_experts, .names = BailingHybridForCausalLM_scoped_rules};
static const struct tie BarkModel_tie[] = {
    {.copy = "fine_acoustics.lm_heads.*.weight", .source = "fine_acoustics.input_embeds_layers.*.weight", .section = "fine_acoustics_config", .by_default = true, .always = true}, {0}};
static const struct layer_list BarkModel_layer_list[] = {
    {.prefix = "semantic.layers.", .section = "semantic_config", .count = "num_layers"},
    {.prefix = "coarse_acoustics.layers.", .section = "coarse_acoustics_config", .count = "num_layers"},
    {.prefix = "fine_acoustics.layers.", .section = "fine_acoustics_config", .count = "num_layers"}, {0}};
static const struct name_rule BarkModel_name_rule[] = {
    {.from = LIST(".weight_g(?!\\w)"), .to = LIST(".parametrizations.weight.original0")},
    {.from = LIST(".weight_v(?!\\w)"), .to = LIST(".parametrizations.weight.original1")}, {0}};
static const struct scoped_rules BarkModel_scoped_rules[] = {
    {.rules = BarkModel_name_rule}, {0}};
static const struct family BarkModel_family = {.base_prefix = "", .ties = BarkModel_tie, .layers = BarkModel_layer_list, .names = BarkModel_scoped_rules};
static const struct tie BartForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.shared.weight", .section = "", .by_default = true},
    {.copy = "model.decoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true},
    {.copy = "model.encoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list BartForConditionalGeneration_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "model.encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family BartForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.shared.weight", .head = "lm_head.weight", .ties = BartForConditionalGeneration_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct tie BartForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.decoder.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list BartForCausalLM_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "", .count = "decoder_layers"}, {0}};
static const struct family BartForCausalLM_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = BartForCausalLM_tie, .layers = BartForCausalLM_layer_list};
static const struct tie BartModel_tie[] = {
    {.copy = "decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list BartModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family BartModel_family = {.base_prefix = "model", .embedding = "shared.weight", .ties = BartModel_tie, .layers = BartModel_layer_list};
static const struct tie BartForSequenceClassification_tie[] = {
    {.copy = "model.decoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true},
    {.copy = "model.encoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true}, {0}};
static const struct family BartForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.shared.weight", .classifier = "classification_head.out_proj.weight", .ties = BartForSequenceClassification_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct family BartForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.shared.weight", .ties = BartForSequenceClassification_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct layer_key BeamForCausalLM_layer_key[] = {
    {.name = "layer_types"},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list BeamForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = BeamForCausalLM_layer_key}, {0}};
static const struct family BeamForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = BeamForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list BeamModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = BeamForCausalLM_layer_key}, {0}};
static const struct family BeamModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = BeamModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family BeamForTokenClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = BeamForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list BeitForImageClassification_layer_list[] = {
    {.prefix = "beit.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule BeitForImageClassification_name_rule[] = {
    {.from = LIST("encoder\\.layer\\."), .to = LIST("layers.")},
    {.from = LIST("attention.query(?!\\w)"), .to = LIST("q_proj")},
    {.from = LIST("attention.key(?!\\w)"), .to = LIST("k_proj")},
    {.from = LIST("attention.value(?!\\w)"), .to = LIST("v_proj")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("intermediate.dense(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("output.dense(?!\\w)"), .to = LIST("mlp.fc2")},
    {.from = LIST("encoder.relative_position_bias(?!\\w)"), .to = LIST("shared_position_bias")},
    {.from = LIST("attention.attention.relative_position_bias.relative_position_bias_table(?!\\w)"), .to = LIST("relative_position_bias.relative_position_bias_table")}, {0}};
static const struct scoped_rules BeitForImageClassification_scoped_rules[] = {
    {.rules = BeitForImageClassification_name_rule, .scope = ""}, {0}};
static const struct family BeitForImageClassification_family = {.base_prefix = "beit", .classifier = "classifier.weight", .layers = BeitForImageClassification_layer_list, .names = BeitForImageClassification_scoped_rules};
static const struct scoped_rules BeitModel_scoped_rules[] = {
    {.rules = BeitForImageClassification_name_rule}, {0}};
static const struct family BeitModel_family = {.base_prefix = "beit", .layers = ApertusModel_layer_list, .names = BeitModel_scoped_rules};
static const struct tie BertForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.weight", .source = "bert.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list BertForMaskedLM_layer_list[] = {
    {.prefix = "bert.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family BertForMaskedLM_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = BertForMaskedLM_tie, .layers = BertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list BertModel_layer_list[] = {
    {.prefix = "encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family BertModel_family = {.base_prefix = "bert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family BertForSequenceClassification_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = BertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family BertForQuestionAnswering_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .layers = BertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie BertGenerationDecoder_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "bert.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.decoder.bias", .source = "lm_head.bias", .section = "", .by_default = true}, {0}};
static const struct family BertGenerationDecoder_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = BertGenerationDecoder_tie, .layers = BertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie BigBirdForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "bert.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct family BigBirdForMaskedLM_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = BigBirdForMaskedLM_tie, .layers = BertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family BigBirdForSequenceClassification_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = BertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie BigBirdPegasusForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.shared.weight", .section = "", .by_default = true},
    {.copy = "model.encoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true},
    {.copy = "model.decoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true}, {0}};
static const struct family BigBirdPegasusForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.shared.weight", .head = "lm_head.weight", .ties = BigBirdPegasusForConditionalGeneration_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct family BigBirdPegasusForCausalLM_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "lm_head.weight", .layers = BartForCausalLM_layer_list};
static const struct tie BigBirdPegasusModel_tie[] = {
    {.copy = "encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true}, {0}};
static const struct family BigBirdPegasusModel_family = {.base_prefix = "model", .embedding = "shared.weight", .ties = BigBirdPegasusModel_tie, .layers = BartModel_layer_list};
static const struct tie BigBirdPegasusForSequenceClassification_tie[] = {
    {.copy = "model.encoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true},
    {.copy = "model.decoder.embed_tokens.weight", .source = "model.shared.weight", .section = "", .by_default = true}, {0}};
static const struct family BigBirdPegasusForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.shared.weight", .classifier = "classification_head.out_proj.weight", .ties = BigBirdPegasusForSequenceClassification_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct family BigBirdPegasusForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.shared.weight", .ties = BigBirdPegasusForSequenceClassification_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct tie BioGptForCausalLM_tie[] = {
    {.copy = "output_projection.weight", .source = "biogpt.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list BioGptForCausalLM_layer_list[] = {
    {.prefix = "biogpt.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family BioGptForCausalLM_family = {.base_prefix = "biogpt", .embedding = "biogpt.embed_tokens.weight", .head = "output_projection.weight", .ties = BioGptForCausalLM_tie, .layers = BioGptForCausalLM_layer_list};
static const struct family BioGptModel_family = {.base_prefix = "biogpt", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list};
static const struct family BioGptForSequenceClassification_family = {.base_prefix = "biogpt", .embedding = "biogpt.embed_tokens.weight", .classifier = "score.weight", .layers = BioGptForCausalLM_layer_list};
static const struct family BioGptForTokenClassification_family = {.base_prefix = "biogpt", .embedding = "biogpt.embed_tokens.weight", .classifier = "classifier.weight", .layers = BioGptForCausalLM_layer_list};
static const struct family BitForImageClassification_family = {.base_prefix = "bit", .classifier = "classifier.1.weight"};
static const struct family BitModel_family = {.base_prefix = "bit"};
static const struct tie BlipForConditionalGeneration_tie[] = {
    {.copy = "text_decoder.cls.predictions.decoder.bias", .source = "text_decoder.cls.predictions.bias", .section = "text_config", .by_default = true},
    {.copy = "text_decoder.cls.predictions.decoder.weight", .source = "text_decoder.bert.embeddings.word_embeddings.weight", .section = "text_config", .by_default = true}, {0}};
static const struct layer_list BlipForConditionalGeneration_layer_list[] = {
    {.prefix = "text_decoder.bert.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family BlipForConditionalGeneration_family = {.base_prefix = "blip", .embedding = "text_decoder.bert.embeddings.word_embeddings.weight", .ties = BlipForConditionalGeneration_tie, .layers = BlipForConditionalGeneration_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "text_decoder.", .text_section = "text_config"};
static const struct layer_list BlipModel_layer_list[] = {
    {.prefix = "text_model.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family BlipModel_family = {.base_prefix = "blip", .embedding = "text_model.embeddings.word_embeddings.weight", .layers = BlipModel_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct tie Blip2ForConditionalGeneration_tie[] = {
    {.copy = "language_model.lm_head.weight", .source = "language_model.model.decoder.embed_tokens.weight", .section = "text_config", .by_default = true}, {0}};
static const struct layer_list Blip2ForConditionalGeneration_layer_list[] = {
    {.prefix = "language_model.model.decoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "qformer.encoder.layer.", .section = "qformer_config", .count = "num_hidden_layers"}, {0}};
static const struct family Blip2ForConditionalGeneration_family = {.base_prefix = "blip", .embedding = "language_model.model.decoder.embed_tokens.weight", .head = "language_model.lm_head.weight", .ties = Blip2ForConditionalGeneration_tie, .layers = Blip2ForConditionalGeneration_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Blip2QFormerModel_family = {.base_prefix = "blip", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie BloomForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "transformer.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list BloomForCausalLM_layer_list[] = {
    {.prefix = "transformer.h.", .section = "", .count = "n_layer"}, {0}};
static const struct family BloomForCausalLM_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .head = "lm_head.weight", .ties = BloomForCausalLM_tie, .layers = BloomForCausalLM_layer_list};
static const struct layer_list BloomModel_layer_list[] = {
    {.prefix = "h.", .section = "", .count = "n_layer"}, {0}};
static const struct family BloomModel_family = {.base_prefix = "transformer", .embedding = "word_embeddings.weight", .layers = BloomModel_layer_list};
static const struct family BloomForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .classifier = "score.weight", .layers = BloomForCausalLM_layer_list};
static const struct family BloomForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .classifier = "classifier.weight", .layers = BloomForCausalLM_layer_list};
static const struct family BloomForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .layers = BloomForCausalLM_layer_list};
static const struct tie BltForCausalLM_tie[] = {
    {.copy = "model.local_encoder.embed_tokens.weight", .source = "lm_head.weight", .section = ""}, {0}};
static const struct layer_list BltForCausalLM_layer_list[] = {
    {.prefix = "model.local_decoder.layers.", .section = "decoder_config", .count = "num_hidden_layers"},
    {.prefix = "model.local_decoder.cross_attn_layers.", .section = "decoder_config", .count = "num_hidden_layers"},
    {.prefix = "model.local_encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers"},
    {.prefix = "model.global_transformer.layers.", .section = "global_config", .count = "num_hidden_layers"},
    {.prefix = "model.patcher.layers.", .section = "patcher_config", .count = "num_hidden_layers"}, {0}};
static const struct family BltForCausalLM_family = {.base_prefix = "model", .embedding = "model.local_encoder.embed_tokens.weight", .head = "lm_head.weight", .ties = BltForCausalLM_tie, .layers = BltForCausalLM_layer_list};
static const struct layer_list BltModel_layer_list[] = {
    {.prefix = "local_decoder.layers.", .section = "decoder_config", .count = "num_hidden_layers"},
    {.prefix = "local_decoder.cross_attn_layers.", .section = "decoder_config", .count = "num_hidden_layers"},
    {.prefix = "local_encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers"},
    {.prefix = "global_transformer.layers.", .section = "global_config", .count = "num_hidden_layers"},
    {.prefix = "patcher.layers.", .section = "patcher_config", .count = "num_hidden_layers"}, {0}};
static const struct family BltModel_family = {.base_prefix = "model", .embedding = "local_encoder.embed_tokens.weight", .layers = BltModel_layer_list};
static const struct layer_list BridgeTowerModel_layer_list[] = {
    {.prefix = "text_model.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.visual.transformer.resblocks.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "cross_modal_image_layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "cross_modal_text_layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family BridgeTowerModel_family = {.base_prefix = "bridgetower", .embedding = "text_model.embeddings.word_embeddings.weight", .layers = BridgeTowerModel_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family BrosModel_family = {.base_prefix = "bros", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list BrosForTokenClassification_layer_list[] = {
    {.prefix = "bros.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family BrosForTokenClassification_family = {.base_prefix = "bros", .embedding = "bros.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = BrosForTokenClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie CamembertForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "roberta.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.decoder.bias", .source = "lm_head.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list CamembertForMaskedLM_layer_list[] = {
    {.prefix = "roberta.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family CamembertForMaskedLM_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = CamembertForMaskedLM_tie, .layers = CamembertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family CamembertModel_family = {.base_prefix = "roberta", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family CamembertForSequenceClassification_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = CamembertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family CamembertForTokenClassification_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = CamembertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family CamembertForQuestionAnswering_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .layers = CamembertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie CanaryForConditionalGeneration_tie[] = {
    {.copy = "proj_out.weight", .source = "model.decoder.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list CanaryForConditionalGeneration_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "decoder_config", .count = "num_hidden_layers"},
    {.prefix = "model.encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family CanaryForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "proj_out.weight", .ties = CanaryForConditionalGeneration_tie, .layers = CanaryForConditionalGeneration_layer_list, .text_prefix = "model.decoder.", .text_section = "decoder_config"};
static const struct layer_list CanaryModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "decoder_config", .count = "num_hidden_layers"},
    {.prefix = "encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family CanaryModel_family = {.base_prefix = "model", .embedding = "decoder.embed_tokens.weight", .layers = CanaryModel_layer_list, .text_prefix = "decoder.", .text_section = "decoder_config"};
static const struct family CanineModel_family = {.base_prefix = "canine", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list CanineForSequenceClassification_layer_list[] = {
    {.prefix = "canine.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family CanineForSequenceClassification_family = {.base_prefix = "canine", .classifier = "classifier.weight", .layers = CanineForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family CanineForQuestionAnswering_family = {.base_prefix = "canine", .layers = CanineForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct scoped_rules ChineseCLIPModel_scoped_rules[] = {
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_model."},
    {.rules = AlbertForMaskedLM_name_rule}, {0}};
static const struct family ChineseCLIPModel_family = {.base_prefix = "chinese_clip", .layers = BlipModel_layer_list, .names = ChineseCLIPModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct scoped_rules ChineseCLIPVisionModel_scoped_rules[] = {
    {.rules = AltCLIPModel_name_rule_}, {0}};
static const struct family ChineseCLIPVisionModel_family = {.base_prefix = "chinese_clip", .embedding = "embeddings.patch_embedding.weight", .layers = Aimv2VisionModel_layer_list, .names = ChineseCLIPVisionModel_scoped_rules};
static const struct family ClapModel_family = {.base_prefix = "clap", .layers = AlignModel_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list CLIPForImageClassification_layer_list[] = {
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules CLIPForImageClassification_scoped_rules[] = {
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_model."}, {0}};
static const struct family CLIPForImageClassification_family = {.base_prefix = "clip", .classifier = "classifier.weight", .layers = CLIPForImageClassification_layer_list, .names = CLIPForImageClassification_scoped_rules};
static const struct name_rule CLIPModel_name_rule[] = {
    {.from = LIST("^text_model\\.(.+)"), .to = LIST("\\1")}, {0}};
static const struct scoped_rules CLIPModel_scoped_rules[] = {
    {.rules = CLIPModel_name_rule, .scope = "text_model."},
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_model."}, {0}};
static const struct family CLIPModel_family = {.base_prefix = "clip", .layers = Aimv2Model_layer_list, .names = CLIPModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct scoped_rules CLIPTextModel_scoped_rules[] = {
    {.rules = CLIPModel_name_rule}, {0}};
static const struct family CLIPTextModel_family = {.base_prefix = "clip", .embedding = "embeddings.token_embedding.weight", .layers = Aimv2VisionModel_layer_list, .names = CLIPTextModel_scoped_rules};
static const struct family CLIPVisionModel_family = {.base_prefix = "clip", .embedding = "embeddings.patch_embedding.weight", .layers = Aimv2VisionModel_layer_list, .names = ChineseCLIPVisionModel_scoped_rules};
static const struct layer_list ClvpModelForConditionalGeneration_layer_list[] = {
    {.prefix = "text_encoder_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "speech_decoder_model.model.decoder.layers.", .section = "decoder_config", .count = "num_hidden_layers"},
    {.prefix = "conditioning_encoder.group_norms.", .section = "decoder_config", .count = "num_mel_attn_blocks"},
    {.prefix = "conditioning_encoder.mel_attn_blocks.", .section = "decoder_config", .count = "num_mel_attn_blocks"},
    {.prefix = "speech_encoder_model.layers.", .section = "speech_config", .count = "num_hidden_layers"}, {0}};
static const struct family ClvpModelForConditionalGeneration_family = {.base_prefix = "model", .layers = ClvpModelForConditionalGeneration_layer_list, .transposed = LIST("speech_decoder_model.model.decoder.layers.*.mlp.c_fc.weight", "speech_decoder_model.model.decoder.layers.*.mlp.c_proj.weight"), .text_prefix = "text_encoder_model.", .text_section = "text_config"};
static const struct tie CodeGenForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "transformer.wte.weight", .section = ""}, {0}};
static const struct family CodeGenForCausalLM_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .head = "lm_head.weight", .ties = CodeGenForCausalLM_tie, .layers = BloomForCausalLM_layer_list};
static const struct family CodeGenModel_family = {.base_prefix = "transformer", .embedding = "wte.weight", .layers = BloomModel_layer_list};
static const struct tie CohereForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct family CohereForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = ApertusForCausalLM_layer_list};
static const struct family Cohere2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = AfmoeForCausalLM_layer_list};
static const struct family Cohere2Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AfmoeModel_layer_list};
static const struct layer_key Cohere2MoeForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 4},
    {.name = "mlp_layer_types", .pattern = "[\"sparse\"]", .period = 1}, {0}};
static const struct layer_list Cohere2MoeForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Cohere2MoeForCausalLM_layer_key}, {0}};
static const struct family Cohere2MoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = Cohere2MoeForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list Cohere2MoeModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Cohere2MoeForCausalLM_layer_key}, {0}};
static const struct family Cohere2MoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Cohere2MoeModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct tie Cohere2VisionForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct scoped_rules Cohere2VisionForConditionalGeneration_scoped_rules[] = {
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Cohere2VisionForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = AyaVisionForConditionalGeneration_layer_list, .names = Cohere2VisionForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Cohere2VisionModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = AyaVisionModel_layer_list, .names = Cohere2VisionForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie CohereAsrForConditionalGeneration_tie[] = {
    {.copy = "proj_out.weight", .source = "model.decoder.embed_tokens.weight", .section = "", .stored = "log_softmax.mlp.layer0.weight"}, {0}};
static const struct layer_list CohereAsrForConditionalGeneration_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "model.encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule CohereAsrForConditionalGeneration_name_rule[] = {
    {.from = LIST("encoder\\.pre_encode\\.conv\\."), .to = LIST("encoder.subsampling.layers.")},
    {.from = LIST("encoder\\.pre_encode\\.out\\."), .to = LIST("encoder.subsampling.linear.")},
    {.from = LIST("transf_decoder\\._embedding\\.position_embedding\\.pos_enc(?!\\w)"), .to = LIST("decoder.pos_emb.weight")},
    {.from = LIST("transf_decoder\\._embedding\\.token_embedding(?!\\w)"), .to = LIST("decoder.embed_tokens")},
    {.from = LIST("transf_decoder\\._embedding\\.layer_norm(?!\\w)"), .to = LIST("decoder.embedding_layernorm")},
    {.from = LIST("transf_decoder\\._decoder\\.final_layer_norm(?!\\w)"), .to = LIST("decoder.norm")},
    {.from = LIST("transf_decoder\\._decoder\\.layers(?!\\w)"), .to = LIST("decoder.layers")},
    {.from = LIST("encoder_decoder_proj\\."), .to = LIST("decoder.proj.")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_q(?!\\w)"), .to = LIST("encoder.\\1.self_attn.q_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_k(?!\\w)"), .to = LIST("encoder.\\1.self_attn.k_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_v(?!\\w)"), .to = LIST("encoder.\\1.self_attn.v_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_out(?!\\w)"), .to = LIST("encoder.\\1.self_attn.o_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_pos(?!\\w)"), .to = LIST("encoder.\\1.self_attn.relative_k_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.pos_bias_u(?!\\w)"), .to = LIST("encoder.\\1.self_attn.bias_u")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.pos_bias_v(?!\\w)"), .to = LIST("encoder.\\1.self_attn.bias_v")},
    {.from = LIST("decoder\\.(.+)\\.first_sub_layer\\.query_net(?!\\w)"), .to = LIST("decoder.\\1.self_attn.q_proj")},
    {.from = LIST("decoder\\.(.+)\\.first_sub_layer\\.key_net(?!\\w)"), .to = LIST("decoder.\\1.self_attn.k_proj")},
    {.from = LIST("decoder\\.(.+)\\.first_sub_layer\\.value_net(?!\\w)"), .to = LIST("decoder.\\1.self_attn.v_proj")},
    {.from = LIST("decoder\\.(.+)\\.first_sub_layer\\.out_projection(?!\\w)"), .to = LIST("decoder.\\1.self_attn.o_proj")},
    {.from = LIST("\\.second_sub_layer\\.query_net(?!\\w)"), .to = LIST(".encoder_attn.q_proj")},
    {.from = LIST("\\.second_sub_layer\\.key_net(?!\\w)"), .to = LIST(".encoder_attn.k_proj")},
    {.from = LIST("\\.second_sub_layer\\.value_net(?!\\w)"), .to = LIST(".encoder_attn.v_proj")},
    {.from = LIST("\\.second_sub_layer\\.out_projection(?!\\w)"), .to = LIST(".encoder_attn.o_proj")},
    {.from = LIST("\\.third_sub_layer\\.dense_in(?!\\w)"), .to = LIST(".mlp.fc1")},
    {.from = LIST("\\.third_sub_layer\\.dense_out(?!\\w)"), .to = LIST(".mlp.fc2")},
    {.from = LIST("\\.layer_norm_1\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.layer_norm_2\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("\\.layer_norm_3\\."), .to = LIST(".final_layernorm.")},
    {.from = LIST("\\.conv\\.batch_norm(?!\\w)"), .to = LIST(".conv.norm")},
    {.from = LIST("log_softmax\\.mlp\\.layer0(?!\\w)"), .to = LIST("proj_out")}, {0}};
static const struct scoped_rules CohereAsrForConditionalGeneration_scoped_rules[] = {
    {.rules = CohereAsrForConditionalGeneration_name_rule}, {0}};
static const struct family CohereAsrForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "proj_out.weight", .ties = CohereAsrForConditionalGeneration_tie, .layers = CohereAsrForConditionalGeneration_layer_list, .names = CohereAsrForConditionalGeneration_scoped_rules};
static const struct layer_list CohereAsrModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family CohereAsrModel_family = {.base_prefix = "model", .embedding = "decoder.embed_tokens.weight", .layers = CohereAsrModel_layer_list, .names = CohereAsrForConditionalGeneration_scoped_rules};
static const struct name_rule CohereAsrV2ForConditionalGeneration_name_rule[] = {
    {.from = LIST("encoder\\.pre_encode\\.conv\\."), .to = LIST("encoder.subsampler.layers.")},
    {.from = LIST("encoder\\.pre_encode\\.out\\."), .to = LIST("encoder.subsampler.linear.")},
    {.from = LIST("encoder\\.final_norm\\."), .to = LIST("encoder.out_norm.")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_q(?!\\w)"), .to = LIST("encoder.\\1.self_attn.q_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_k(?!\\w)"), .to = LIST("encoder.\\1.self_attn.k_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_v(?!\\w)"), .to = LIST("encoder.\\1.self_attn.v_proj")},
    {.from = LIST("encoder\\.(.+)\\.self_attn\\.linear_out(?!\\w)"), .to = LIST("encoder.\\1.self_attn.o_proj")},
    {.from = LIST("\\.conv\\.batch_norm(?!\\w)"), .to = LIST(".conv.norm")},
    {.from = LIST("transf_decoder\\._decoder\\.embedding\\.token_embedding(?!\\w)"), .to = LIST("decoder.embed_tokens")},
    {.from = LIST("transf_decoder\\._decoder\\.encoder_bridge(?!\\w)"), .to = LIST("multi_modal_projector.linear")},
    {.from = LIST("transf_decoder\\._decoder\\.final_norm(?!\\w)"), .to = LIST("decoder.norm")},
    {.from = LIST("transf_decoder\\._decoder\\.layers(?!\\w)"), .to = LIST("decoder.layers")},
    {.from = LIST("decoder\\.layers\\.(\\d+)\\.self_norm(?!\\w)"), .to = LIST("decoder.layers.\\1.input_layernorm")},
    {.from = LIST("decoder\\.layers\\.(\\d+)\\.self_attention(?!\\w)"), .to = LIST("decoder.layers.\\1.self_attn")},
    {.from = LIST("decoder\\.layers\\.(\\d+)\\.cross_norm(?!\\w)"), .to = LIST("decoder.layers.\\1.post_attention_layernorm")},
    {.from = LIST("decoder\\.layers\\.(\\d+)\\.cross_attention(?!\\w)"), .to = LIST("decoder.layers.\\1.encoder_attn")},
    {.from = LIST("decoder\\.layers\\.(\\d+)\\.ffn_norm(?!\\w)"), .to = LIST("decoder.layers.\\1.final_layernorm")},
    {.from = LIST("decoder\\.layers\\.(\\d+)\\.ffn\\."), .to = LIST("decoder.layers.\\1.mlp.")},
    {.from = LIST("aux_ctc\\.heads\\.(\\d+)\\.net\\.1\\."), .to = LIST("alignment_head.word_timestamp_head.\\1.")},
    {.from = LIST("aux_ctc\\.boundary_head\\.enc_proj\\."), .to = LIST("alignment_head.projector.encoder_projection.")},
    {.from = LIST("aux_ctc\\.boundary_head\\.sub(?!\\w)"), .to = LIST("alignment_head.projector.subframe_embeddings")},
    {.from = LIST("aux_ctc\\.boundary_head\\.mel_proj\\."), .to = LIST("alignment_head.projector.mel_projection.")},
    {.from = LIST("aux_ctc\\.boundary_head\\.blocks\\.(\\d+)\\.norm\\."), .to = LIST("alignment_head.word_boundary_head.blocks.\\1.norm.")},
    {.from = LIST("aux_ctc\\.boundary_head\\.blocks\\.(\\d+)\\.conv\\."), .to = LIST("alignment_head.word_boundary_head.blocks.\\1.conv.")},
    {.from = LIST("aux_ctc\\.boundary_head\\.blocks\\.(\\d+)\\.pw\\."), .to = LIST("alignment_head.word_boundary_head.blocks.\\1.pointwise_conv.")},
    {.from = LIST("aux_ctc\\.boundary_head\\.out\\."), .to = LIST("alignment_head.word_boundary_head.classifier.")}, {0}};
static const struct scoped_rules CohereAsrV2ForConditionalGeneration_scoped_rules[] = {
    {.rules = CohereAsrV2ForConditionalGeneration_name_rule}, {0}};
static const struct family CohereAsrV2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "proj_out.weight", .ties = CanaryForConditionalGeneration_tie, .layers = CanaryForConditionalGeneration_layer_list, .names = CohereAsrV2ForConditionalGeneration_scoped_rules, .text_prefix = "model.decoder.", .text_section = "decoder_config"};
static const struct family CohereAsrV2Model_family = {.base_prefix = "model", .embedding = "decoder.embed_tokens.weight", .layers = CanaryModel_layer_list, .names = CohereAsrV2ForConditionalGeneration_scoped_rules, .text_prefix = "decoder.", .text_section = "decoder_config"};
static const struct family CohereAsrV2Encoder_family = {.base_prefix = "encoder", .layers = ApertusModel_layer_list};
static const struct layer_list CohereCompassVisionModel_layer_list[] = {
    {.prefix = "blocks.", .section = "", .count = "depth"}, {0}};
static const struct family CohereCompassVisionModel_family = {.base_prefix = "model", .layers = CohereCompassVisionModel_layer_list};
static const struct layer_key ColModernVBertForRetrieval_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\", \"sliding_attention\", \"sliding_attention\"]", .period = 3}, {0}};
static const struct layer_list ColModernVBertForRetrieval_layer_list[] = {
    {.prefix = "vlm.text_model.layers.", .section = "vlm_config.text_config", .count = "num_hidden_layers", .by_layer = ColModernVBertForRetrieval_layer_key},
    {.prefix = "vlm.vision_model.encoder.layers.", .section = "vlm_config.vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family ColModernVBertForRetrieval_family = {.base_prefix = "vlm", .embedding = "vlm.text_model.embeddings.tok_embeddings.weight", .layers = ColModernVBertForRetrieval_layer_list, .names = CLIPForImageClassification_scoped_rules, .text_prefix = "vlm.text_model.", .text_section = "vlm_config.text_config"};
static const struct layer_list ColPaliForRetrieval_layer_list[] = {
    {.prefix = "vlm.language_model.layers.", .section = "vlm_config.text_config", .count = "num_hidden_layers"},
    {.prefix = "vlm.vision_tower.encoder.layers.", .section = "vlm_config.vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules ColPaliForRetrieval_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_tower."}, {0}};
static const struct family ColPaliForRetrieval_family = {.base_prefix = "vlm", .embedding = "vlm.language_model.embed_tokens.weight", .layers = ColPaliForRetrieval_layer_list, .names = ColPaliForRetrieval_scoped_rules, .text_prefix = "vlm.language_model.", .text_section = "vlm_config.text_config"};
static const struct layer_list ColQwen2ForRetrieval_layer_list[] = {
    {.prefix = "vlm.language_model.layers.", .section = "vlm_config.text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vlm.visual.blocks.", .section = "vlm_config.vision_config", .count = "depth"}, {0}};
static const struct name_rule ColQwen2ForRetrieval_name_rule[] = {
    {.from = LIST("^vlm\\.model\\.(.+)"), .to = LIST("vlm.\\1")}, {0}};
static const struct name_rule ColQwen2ForRetrieval_name_rule_[] = {
    {.from = LIST("^model\\.(?:(?!language_model\\.))(.+)"), .to = LIST("model.language_model.\\1")}, {0}};
static const struct scoped_rules ColQwen2ForRetrieval_scoped_rules[] = {
    {.rules = ColQwen2ForRetrieval_name_rule},
    {.rules = ColQwen2ForRetrieval_name_rule_, .scope = ""}, {0}};
static const struct family ColQwen2ForRetrieval_family = {.base_prefix = "vlm", .embedding = "vlm.language_model.embed_tokens.weight", .layers = ColQwen2ForRetrieval_layer_list, .names = ColQwen2ForRetrieval_scoped_rules, .text_prefix = "vlm.language_model.", .text_section = "vlm_config.text_config"};
static const struct tie ConvBertForMaskedLM_tie[] = {
    {.copy = "generator_lm_head.weight", .source = "convbert.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ConvBertForMaskedLM_layer_list[] = {
    {.prefix = "convbert.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family ConvBertForMaskedLM_family = {.base_prefix = "convbert", .embedding = "convbert.embeddings.word_embeddings.weight", .head = "generator_lm_head.weight", .ties = ConvBertForMaskedLM_tie, .layers = ConvBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ConvBertModel_family = {.base_prefix = "convbert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ConvBertForSequenceClassification_family = {.base_prefix = "convbert", .embedding = "convbert.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = ConvBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ConvBertForTokenClassification_family = {.base_prefix = "convbert", .embedding = "convbert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = ConvBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ConvBertForQuestionAnswering_family = {.base_prefix = "convbert", .embedding = "convbert.embeddings.word_embeddings.weight", .layers = ConvBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ConvNextForImageClassification_family = {.base_prefix = "convnext", .classifier = "classifier.weight"};
static const struct family ConvNextModel_family = {.base_prefix = "convnext"};
static const struct family ConvNextV2ForImageClassification_family = {.base_prefix = "convnextv2", .classifier = "classifier.weight"};
static const struct family ConvNextV2Model_family = {.base_prefix = "convnextv2"};
static const struct layer_list Cosmos3EdgeForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.visual.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Cosmos3EdgeForConditionalGeneration_name_rule[] = {
    {.from = LIST("^embed_tokens\\."), .to = LIST("model.language_model.embed_tokens.")},
    {.from = LIST("^norm\\."), .to = LIST("model.language_model.norm.")},
    {.from = LIST("^layers\\."), .to = LIST("model.language_model.layers.")},
    {.from = LIST("\\.self_attn\\.to_q\\."), .to = LIST(".self_attn.q_proj.")},
    {.from = LIST("\\.self_attn\\.to_k\\."), .to = LIST(".self_attn.k_proj.")},
    {.from = LIST("\\.self_attn\\.to_v\\."), .to = LIST(".self_attn.v_proj.")},
    {.from = LIST("\\.self_attn\\.to_out\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.mlp\\.up_proj\\."), .to = LIST(".mlp.fc1.")},
    {.from = LIST("\\.mlp\\.down_proj\\."), .to = LIST(".mlp.fc2.")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Cosmos3EdgeForConditionalGeneration_scoped_rules[] = {
    {.rules = Cosmos3EdgeForConditionalGeneration_name_rule}, {0}};
static const struct family Cosmos3EdgeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = Cosmos3EdgeForConditionalGeneration_layer_list, .names = Cosmos3EdgeForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Cosmos3EdgeModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "visual.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Cosmos3EdgeModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Cosmos3EdgeModel_layer_list, .names = Cosmos3EdgeForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Cosmos3EdgeVisionModel_family = {.base_prefix = "model", .layers = Aimv2VisionModel_layer_list};
static const struct layer_list Cosmos3OmniForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct name_rule Cosmos3OmniForConditionalGeneration_name_rule[] = {
    {.from = LIST("^(layers\\.|embed_tokens\\.|norm\\.)"), .to = LIST("model.language_model.\\1")},
    {.from = LIST("^(blocks\\.|merger\\.|patch_embed\\.|pos_embed\\.|deepstack_merger_list\\.)"), .to = LIST("model.visual.\\1")},
    {.from = LIST("\\.self_attn\\.to_q\\."), .to = LIST(".self_attn.q_proj.")},
    {.from = LIST("\\.self_attn\\.to_k\\."), .to = LIST(".self_attn.k_proj.")},
    {.from = LIST("\\.self_attn\\.to_v\\."), .to = LIST(".self_attn.v_proj.")},
    {.from = LIST("\\.self_attn\\.to_out\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.self_attn\\.norm_q\\."), .to = LIST(".self_attn.q_norm.")},
    {.from = LIST("\\.self_attn\\.norm_k\\."), .to = LIST(".self_attn.k_norm.")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Cosmos3OmniForConditionalGeneration_scoped_rules[] = {
    {.rules = Cosmos3OmniForConditionalGeneration_name_rule}, {0}};
static const struct family Cosmos3OmniForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Cosmos3OmniForConditionalGeneration_layer_list, .names = Cosmos3OmniForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Cosmos3OmniModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Cosmos3OmniModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Cosmos3OmniModel_layer_list, .names = Cosmos3OmniForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list CpmAntForCausalLM_layer_list[] = {
    {.prefix = "cpmant.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family CpmAntForCausalLM_family = {.base_prefix = "cpmant", .embedding = "cpmant.input_embedding.weight", .head = "lm_head.weight", .layers = CpmAntForCausalLM_layer_list};
static const struct family CpmAntModel_family = {.base_prefix = "cpmant", .embedding = "input_embedding.weight", .layers = Aimv2VisionModel_layer_list};
static const struct tie CsmForConditionalGeneration_tie[] = {
    {.copy = "backbone_model.embed_tokens.embed_audio_tokens.weight", .source = "depth_decoder.model.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list CsmForConditionalGeneration_layer_list[] = {
    {.prefix = "backbone_model.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "depth_decoder.model.layers.", .section = "depth_decoder_config", .count = "num_hidden_layers"},
    {.prefix = "codec_model.decoder.decoder_transformer.layers.", .section = "codec_config", .count = "num_hidden_layers"},
    {.prefix = "codec_model.encoder.encoder_transformer.layers.", .section = "codec_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule CsmForConditionalGeneration_name_rule[] = {
    {.from = LIST("^encoder\\.layers(?!\\w)"), .to = LIST("encoder.encoder.layers")},
    {.from = LIST("^encoder_transformer\\."), .to = LIST("encoder.encoder_transformer.")},
    {.from = LIST("^downsample\\."), .to = LIST("encoder.downsample.")},
    {.from = LIST("^upsample\\."), .to = LIST("decoder.upsample.")},
    {.from = LIST("^decoder_transformer\\."), .to = LIST("decoder.decoder_transformer.")},
    {.from = LIST("^decoder\\.layers(?!\\w)"), .to = LIST("decoder.decoder.layers")}, {0}};
static const struct name_rule CsmForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^encoder\\.layers(?!\\w)"), .to = LIST("encoder_seanet.layers")}, {0}};
static const struct name_rule CsmForConditionalGeneration_name_rule__[] = {
    {.from = LIST("^decoder\\.layers(?!\\w)"), .to = LIST("decoder_seanet.layers")}, {0}};
static const struct scoped_rules CsmForConditionalGeneration_scoped_rules[] = {
    {.rules = CsmForConditionalGeneration_name_rule, .scope = "codec_model."},
    {.rules = CsmForConditionalGeneration_name_rule_, .scope = "codec_model.encoder."},
    {.rules = CsmForConditionalGeneration_name_rule__, .scope = "codec_model.decoder."}, {0}};
static const struct family CsmForConditionalGeneration_family = {.base_prefix = "model", .head = "lm_head.weight", .ties = CsmForConditionalGeneration_tie, .layers = CsmForConditionalGeneration_layer_list, .names = CsmForConditionalGeneration_scoped_rules};
static const struct tie CTRLLMHeadModel_tie[] = {
    {.copy = "lm_head.weight", .source = "transformer.w.weight", .section = "", .by_default = true}, {0}};
static const struct family CTRLLMHeadModel_family = {.base_prefix = "transformer", .embedding = "transformer.w.weight", .head = "lm_head.weight", .ties = CTRLLMHeadModel_tie, .layers = BloomForCausalLM_layer_list};
static const struct family CTRLModel_family = {.base_prefix = "transformer", .embedding = "w.weight", .layers = BloomModel_layer_list};
static const struct family CTRLForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.w.weight", .classifier = "classifier.weight", .layers = BloomForCausalLM_layer_list};
static const struct family CvtForImageClassification_family = {.base_prefix = "cvt", .classifier = "classifier.weight"};
static const struct family CvtModel_family = {.base_prefix = "cvt"};
static const struct layer_key CwmForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\", \"sliding_attention\", \"sliding_attention\", \"sliding_attention\"]", .period = 4}, {0}};
static const struct layer_list CwmForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = CwmForCausalLM_layer_key}, {0}};
static const struct family CwmForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = CwmForCausalLM_layer_list};
static const struct layer_list CwmModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = CwmForCausalLM_layer_key}, {0}};
static const struct family CwmModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = CwmModel_layer_list};
static const struct layer_key DFineModel_layer_key[] = {
    {.name = "encode_proj_layers"}, {0}};
static const struct layer_list DFineModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "decoder.lqe_layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "encoder.aifi.", .section = "", .count = "encoder_layers", .by_layer = DFineModel_layer_key}, {0}};
static const struct name_rule DFineModel_name_rule[] = {
    {.from = LIST("out_proj(?!\\w)"), .to = LIST("o_proj")},
    {.from = LIST("layers.(\\d+).fc1(?!\\w)"), .to = LIST("layers.\\1.mlp.layers.0")},
    {.from = LIST("layers.(\\d+).fc2(?!\\w)"), .to = LIST("layers.\\1.mlp.layers.1")},
    {.from = LIST("encoder.encoder.(\\d+).layers(?!\\w)"), .to = LIST("encoder.aifi.\\1.layers")}, {0}};
static const struct scoped_rules DFineModel_scoped_rules[] = {
    {.rules = DFineModel_name_rule}, {0}};
static const struct family DFineModel_family = {.base_prefix = "model", .classifier = "enc_score_head.weight", .layers = DFineModel_layer_list, .names = DFineModel_scoped_rules};
static const struct family DacModel_family = {.base_prefix = "dac"};
static const struct layer_key Data2VecAudioForCTC_layer_key[] = {
    {.name = "conv_dim", .pattern = "[512]", .period = 1},
    {.name = "conv_kernel"},
    {.name = "conv_stride"}, {0}};
static const struct layer_list Data2VecAudioForCTC_layer_list[] = {
    {.prefix = "data2vec_audio.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "data2vec_audio.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Data2VecAudioForCTC_family = {.base_prefix = "data2vec_audio", .layers = Data2VecAudioForCTC_layer_list};
static const struct family Data2VecAudioForSequenceClassification_family = {.base_prefix = "data2vec_audio", .classifier = "classifier.weight", .layers = Data2VecAudioForCTC_layer_list};
static const struct layer_list Data2VecAudioModel_layer_list[] = {
    {.prefix = "feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Data2VecAudioModel_family = {.base_prefix = "data2vec_audio", .layers = Data2VecAudioModel_layer_list};
static const struct tie Data2VecTextForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "data2vec_text.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.decoder.bias", .source = "lm_head.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list Data2VecTextForMaskedLM_layer_list[] = {
    {.prefix = "data2vec_text.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Data2VecTextForMaskedLM_family = {.base_prefix = "data2vec_text", .embedding = "data2vec_text.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = Data2VecTextForMaskedLM_tie, .layers = Data2VecTextForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family Data2VecTextModel_family = {.base_prefix = "data2vec_text", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family Data2VecTextForSequenceClassification_family = {.base_prefix = "data2vec_text", .embedding = "data2vec_text.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = Data2VecTextForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family Data2VecTextForTokenClassification_family = {.base_prefix = "data2vec_text", .embedding = "data2vec_text.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = Data2VecTextForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family Data2VecTextForQuestionAnswering_family = {.base_prefix = "data2vec_text", .embedding = "data2vec_text.embeddings.word_embeddings.weight", .layers = Data2VecTextForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list Data2VecVisionForImageClassification_layer_list[] = {
    {.prefix = "data2vec_vision.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Data2VecVisionForImageClassification_family = {.base_prefix = "data2vec_vision", .classifier = "classifier.weight", .layers = Data2VecVisionForImageClassification_layer_list};
static const struct family Data2VecVisionModel_family = {.base_prefix = "data2vec_vision", .layers = BertModel_layer_list};
static const struct layer_list DbrxForCausalLM_layer_list[] = {
    {.prefix = "transformer.blocks.", .section = "", .count = "n_layers"}, {0}};
static const struct family DbrxForCausalLM_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .head = "lm_head.weight", .ties = CodeGenForCausalLM_tie, .layers = DbrxForCausalLM_layer_list};
static const struct layer_list DbrxModel_layer_list[] = {
    {.prefix = "blocks.", .section = "", .count = "n_layers"}, {0}};
static const struct family DbrxModel_family = {.base_prefix = "transformer", .embedding = "wte.weight", .layers = DbrxModel_layer_list};
static const struct tie DebertaForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "deberta.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list DebertaForMaskedLM_layer_list[] = {
    {.prefix = "deberta.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family DebertaForMaskedLM_family = {.base_prefix = "deberta", .embedding = "deberta.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = DebertaForMaskedLM_tie, .layers = DebertaForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family DebertaModel_family = {.base_prefix = "deberta", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family DebertaForSequenceClassification_family = {.base_prefix = "deberta", .embedding = "deberta.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = DebertaForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family DebertaForQuestionAnswering_family = {.base_prefix = "deberta", .embedding = "deberta.embeddings.word_embeddings.weight", .layers = DebertaForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list DecisionTransformerModel_layer_list[] = {
    {.prefix = "encoder.h.", .section = "", .count = "n_layer"}, {0}};
static const struct family DecisionTransformerModel_family = {.base_prefix = "decision_transformer", .layers = DecisionTransformerModel_layer_list, .transposed = LIST("encoder.h.*.attn.c_attn.weight", "encoder.h.*.attn.c_proj.weight", "encoder.h.*.crossattention.c_attn.weight", "encoder.h.*.crossattention.c_proj.weight", "encoder.h.*.crossattention.q_attn.weight", "encoder.h.*.mlp.c_fc.weight", "encoder.h.*.mlp.c_proj.weight")};
static const struct family DeepseekV2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family DeepseekV2Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family DeepseekV2ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family DeepseekV32ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AXK2ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family DeepseekV32Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AXK2Model_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct tie DeepseekV4ForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.embed_tokens.weight", .section = "", .stored = "head.weight"}, {0}};
static const struct name_rule DeepseekV4ForCausalLM_name_rule[] = {
    {.from = LIST("\\.attn\\."), .to = LIST(".self_attn.")},
    {.from = LIST("\\.ffn\\."), .to = LIST(".mlp.")},
    {.from = LIST("\\.indexer\\.compressor\\."), .to = LIST(".compressor.indexer.")},
    {.from = LIST("^embed\\.weight(?!\\w)"), .to = LIST("embed_tokens.weight")},
    {.from = LIST("^head\\.weight(?!\\w)"), .to = LIST("lm_head.weight")},
    {.from = LIST("^hc_head_fn(?!\\w)"), .to = LIST("hc_head.hc_fn")},
    {.from = LIST("^hc_head_base(?!\\w)"), .to = LIST("hc_head.hc_base")},
    {.from = LIST("^hc_head_scale(?!\\w)"), .to = LIST("hc_head.hc_scale")},
    {.from = LIST("\\.attn_norm\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.ffn_norm\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("\\.hc_attn_fn(?!\\w)"), .to = LIST(".attn_hc.fn")},
    {.from = LIST("\\.hc_attn_base(?!\\w)"), .to = LIST(".attn_hc.base")},
    {.from = LIST("\\.hc_attn_scale(?!\\w)"), .to = LIST(".attn_hc.scale")},
    {.from = LIST("\\.hc_ffn_fn(?!\\w)"), .to = LIST(".ffn_hc.fn")},
    {.from = LIST("\\.hc_ffn_base(?!\\w)"), .to = LIST(".ffn_hc.base")},
    {.from = LIST("\\.hc_ffn_scale(?!\\w)"), .to = LIST(".ffn_hc.scale")},
    {.from = LIST("\\.attn_sink(?!\\w)"), .to = LIST(".sinks")},
    {.from = LIST("\\.indexer\\.weights_proj\\."), .to = LIST(".compressor.indexer.scorer.weights_proj.")},
    {.from = LIST("\\.indexer\\.wq_b\\."), .to = LIST(".compressor.indexer.q_b_proj.")},
    {.from = LIST("\\.norm\\."), .to = LIST(".kv_norm.")},
    {.from = LIST("\\.ape(?!\\w)"), .to = LIST(".position_bias")},
    {.from = LIST("\\.wq_a\\."), .to = LIST(".q_a_proj.")},
    {.from = LIST("\\.self_attn\\.wq_b\\."), .to = LIST(".self_attn.q_b_proj.")},
    {.from = LIST("\\.wkv\\."), .to = LIST(".kv_proj.")},
    {.from = LIST("\\.wgate\\."), .to = LIST(".gate_proj.")},
    {.from = LIST("\\.wo_a\\."), .to = LIST(".o_a_proj.")},
    {.from = LIST("\\.wo_b\\."), .to = LIST(".o_b_proj.")},
    {.from = LIST("\\.q_norm\\."), .to = LIST(".q_a_norm.")},
    {.from = LIST("\\.gate\\.bias(?!\\w)"), .to = LIST(".gate.e_score_correction_bias")},
    {.from = LIST("\\.shared_experts\\.w1\\."), .to = LIST(".shared_experts.gate_proj.")},
    {.from = LIST("\\.shared_experts\\.w2\\."), .to = LIST(".shared_experts.down_proj.")},
    {.from = LIST("\\.shared_experts\\.w3\\."), .to = LIST(".shared_experts.up_proj.")},
    {.from = LIST("\\.experts.(\\d+)\\.w1.weight(?!\\w)", "\\.experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST(".experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("\\.experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST(".experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules DeepseekV4ForCausalLM_scoped_rules[] = {
    {.rules = DeepseekV4ForCausalLM_name_rule}, {0}};
static const struct family DeepseekV4ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = DeepseekV4ForCausalLM_tie, .layers = BeamForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = DeepseekV4ForCausalLM_scoped_rules};
static const struct family DeepseekV4Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = BeamModel_layer_list, .experts = AfmoeModel_experts, .names = DeepseekV4ForCausalLM_scoped_rules};
static const struct layer_list DeepseekVLForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules DeepseekVLForConditionalGeneration_scoped_rules[] = {
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family DeepseekVLForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = DeepseekVLForConditionalGeneration_layer_list, .names = DeepseekVLForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list DeepseekVLModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family DeepseekVLModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = DeepseekVLModel_layer_list, .names = DeepseekVLForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list DeepseekVLHybridForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.high_res_vision_model.vision_encoder.layers.", .section = "high_res_vision_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family DeepseekVLHybridForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = DeepseekVLHybridForConditionalGeneration_layer_list, .names = DeepseekVLForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list DeepseekVLHybridModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "high_res_vision_model.vision_encoder.layers.", .section = "high_res_vision_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family DeepseekVLHybridModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = DeepseekVLHybridModel_layer_list, .names = DeepseekVLForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Deimv2Model_family = {.base_prefix = "model", .classifier = "enc_score_head.weight", .layers = DFineModel_layer_list};
static const struct layer_list DeiTForImageClassification_layer_list[] = {
    {.prefix = "deit.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family DeiTForImageClassification_family = {.base_prefix = "deit", .classifier = "classifier.weight", .layers = DeiTForImageClassification_layer_list, .names = ASTForAudioClassification_scoped_rules};
static const struct family DeiTForImageClassificationWithTeacher_family = {.base_prefix = "deit", .classifier = "cls_classifier.weight", .layers = DeiTForImageClassification_layer_list, .names = ASTForAudioClassification_scoped_rules};
static const struct family DeiTModel_family = {.base_prefix = "deit", .layers = ApertusModel_layer_list, .names = ASTModel_scoped_rules};
static const struct layer_list DepthProModel_layer_list[] = {
    {.prefix = "encoder.patch_encoder.model.encoder.layer.", .section = "patch_model_config", .count = "num_hidden_layers"},
    {.prefix = "encoder.image_encoder.model.encoder.layer.", .section = "image_model_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule DepthProModel_name_rule[] = {
    {.from = LIST("attention.attention.query(?!\\w)"), .to = LIST("attention.q_proj")},
    {.from = LIST("attention.attention.key(?!\\w)"), .to = LIST("attention.k_proj")},
    {.from = LIST("attention.attention.value(?!\\w)"), .to = LIST("attention.v_proj")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("mlp.weights_in.weight(?!\\w)"), .to = LIST("mlp.gate_proj.weight", "mlp.up_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("mlp.weights_in.bias(?!\\w)"), .to = LIST("mlp.gate_proj.bias", "mlp.up_proj.bias"), .conversion = CONVERT_CHUNK},
    {.from = LIST("mlp.weights_out(?!\\w)"), .to = LIST("mlp.down_proj")}, {0}};
static const struct scoped_rules DepthProModel_scoped_rules[] = {
    {.rules = DepthProModel_name_rule, .scope = "encoder.patch_encoder.model."},
    {.rules = DepthProModel_name_rule, .scope = "encoder.image_encoder.model."}, {0}};
static const struct family DepthProModel_family = {.base_prefix = "depth_pro", .layers = DepthProModel_layer_list, .names = DepthProModel_scoped_rules};
static const struct family DiaForConditionalGeneration_family = {.base_prefix = "model", .layers = CanaryForConditionalGeneration_layer_list, .text_prefix = "model.decoder.", .text_section = "decoder_config"};
static const struct family DiaModel_family = {.base_prefix = "model", .layers = CanaryModel_layer_list, .text_prefix = "decoder.", .text_section = "decoder_config"};
static const struct tie DiffusionGemmaForBlockDiffusion_tie[] = {
    {.copy = "lm_head.weight", .source = "model.decoder.embed_tokens.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.norm.weight", .source = "model.decoder.norm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.input_layernorm.weight", .source = "model.decoder.layers.*.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.mlp.down_proj.weight", .source = "model.decoder.layers.*.mlp.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.mlp.gate_proj.weight", .source = "model.decoder.layers.*.mlp.gate_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.mlp.up_proj.weight", .source = "model.decoder.layers.*.mlp.up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.post_attention_layernorm.weight", .source = "model.decoder.layers.*.post_attention_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.post_feedforward_layernorm.weight", .source = "model.decoder.layers.*.post_feedforward_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.post_feedforward_layernorm_1.weight", .source = "model.decoder.layers.*.post_feedforward_layernorm_1.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.post_feedforward_layernorm_2.weight", .source = "model.decoder.layers.*.post_feedforward_layernorm_2.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.pre_feedforward_layernorm.weight", .source = "model.decoder.layers.*.pre_feedforward_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.pre_feedforward_layernorm_2.weight", .source = "model.decoder.layers.*.pre_feedforward_layernorm_2.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.router.proj.weight", .source = "model.decoder.layers.*.router.proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.self_attn.k_norm.weight", .source = "model.decoder.layers.*.self_attn.k_norm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.self_attn.k_proj.weight", .source = "model.decoder.layers.*.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.self_attn.o_proj.weight", .source = "model.decoder.layers.*.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.self_attn.q_norm.weight", .source = "model.decoder.layers.*.self_attn.q_norm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.self_attn.q_proj.weight", .source = "model.decoder.layers.*.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.self_attn.v_proj.weight", .source = "model.decoder.layers.*.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.router.scale", .source = "model.decoder.layers.*.router.scale", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.router.per_expert_scale", .source = "model.decoder.layers.*.router.per_expert_scale", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.experts.gate_up_proj", .source = "model.decoder.layers.*.experts.gate_up_proj", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.layers.*.experts.down_proj", .source = "model.decoder.layers.*.experts.down_proj", .section = "", .by_default = true, .always = true},
    {.copy = "model.encoder.language_model.embed_tokens.weight", .source = "model.decoder.embed_tokens.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_key DiffusionGemmaForBlockDiffusion_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 6}, {0}};
static const struct layer_list DiffusionGemmaForBlockDiffusion_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "model.encoder.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "model.encoder.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct experts DiffusionGemmaForBlockDiffusion_experts[] = {
    {.name = "model.encoder.language_model.layers.*.experts.gate_up_proj"},
    {.name = "model.encoder.language_model.layers.*.experts.down_proj"},
    {.name = "model.decoder.layers.*.experts.gate_up_proj"},
    {.name = "model.decoder.layers.*.experts.down_proj"}, {0}};
static const struct family DiffusionGemmaForBlockDiffusion_family = {.base_prefix = "model", .embedding = "model.encoder.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = DiffusionGemmaForBlockDiffusion_tie, .layers = DiffusionGemmaForBlockDiffusion_layer_list, .experts = DiffusionGemmaForBlockDiffusion_experts, .text_prefix = "model.encoder.language_model.", .text_section = "text_config"};
static const struct tie DiffusionGemmaModel_tie[] = {
    {.copy = "encoder.language_model.norm.weight", .source = "decoder.norm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.input_layernorm.weight", .source = "decoder.layers.*.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.mlp.down_proj.weight", .source = "decoder.layers.*.mlp.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.mlp.gate_proj.weight", .source = "decoder.layers.*.mlp.gate_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.mlp.up_proj.weight", .source = "decoder.layers.*.mlp.up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.post_attention_layernorm.weight", .source = "decoder.layers.*.post_attention_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.post_feedforward_layernorm.weight", .source = "decoder.layers.*.post_feedforward_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.post_feedforward_layernorm_1.weight", .source = "decoder.layers.*.post_feedforward_layernorm_1.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.post_feedforward_layernorm_2.weight", .source = "decoder.layers.*.post_feedforward_layernorm_2.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.pre_feedforward_layernorm.weight", .source = "decoder.layers.*.pre_feedforward_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.pre_feedforward_layernorm_2.weight", .source = "decoder.layers.*.pre_feedforward_layernorm_2.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.router.proj.weight", .source = "decoder.layers.*.router.proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.self_attn.k_norm.weight", .source = "decoder.layers.*.self_attn.k_norm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.self_attn.k_proj.weight", .source = "decoder.layers.*.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.self_attn.o_proj.weight", .source = "decoder.layers.*.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.self_attn.q_norm.weight", .source = "decoder.layers.*.self_attn.q_norm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.self_attn.q_proj.weight", .source = "decoder.layers.*.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.self_attn.v_proj.weight", .source = "decoder.layers.*.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.router.scale", .source = "decoder.layers.*.router.scale", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.router.per_expert_scale", .source = "decoder.layers.*.router.per_expert_scale", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.experts.gate_up_proj", .source = "decoder.layers.*.experts.gate_up_proj", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.layers.*.experts.down_proj", .source = "decoder.layers.*.experts.down_proj", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.language_model.embed_tokens.weight", .source = "decoder.embed_tokens.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_list DiffusionGemmaModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "encoder.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "encoder.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct experts DiffusionGemmaModel_experts[] = {
    {.name = "encoder.language_model.layers.*.experts.gate_up_proj"},
    {.name = "encoder.language_model.layers.*.experts.down_proj"},
    {.name = "decoder.layers.*.experts.gate_up_proj"},
    {.name = "decoder.layers.*.experts.down_proj"}, {0}};
static const struct family DiffusionGemmaModel_family = {.base_prefix = "model", .embedding = "encoder.language_model.embed_tokens.weight", .ties = DiffusionGemmaModel_tie, .layers = DiffusionGemmaModel_layer_list, .experts = DiffusionGemmaModel_experts, .text_prefix = "encoder.language_model.", .text_section = "text_config"};
static const struct layer_list Dinov2ForImageClassification_layer_list[] = {
    {.prefix = "dinov2.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules Dinov2ForImageClassification_scoped_rules[] = {
    {.rules = DepthProModel_name_rule, .scope = ""}, {0}};
static const struct family Dinov2ForImageClassification_family = {.base_prefix = "dinov2", .classifier = "classifier.weight", .layers = Dinov2ForImageClassification_layer_list, .names = Dinov2ForImageClassification_scoped_rules};
static const struct scoped_rules Dinov2Model_scoped_rules[] = {
    {.rules = DepthProModel_name_rule}, {0}};
static const struct family Dinov2Model_family = {.base_prefix = "dinov2", .layers = BertModel_layer_list, .names = Dinov2Model_scoped_rules};
static const struct layer_list Dinov2WithRegistersForImageClassification_layer_list[] = {
    {.prefix = "dinov2_with_registers.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Dinov2WithRegistersForImageClassification_family = {.base_prefix = "dinov2_with_registers", .classifier = "classifier.weight", .layers = Dinov2WithRegistersForImageClassification_layer_list, .names = Dinov2ForImageClassification_scoped_rules};
static const struct family Dinov2WithRegistersModel_family = {.base_prefix = "dinov2_with_registers", .layers = BertModel_layer_list, .names = Dinov2Model_scoped_rules};
static const struct name_rule DINOv3ConvNextModel_name_rule[] = {
    {.from = LIST("(?<!model\\.)stages(?!\\w)"), .to = LIST("model.stages")}, {0}};
static const struct scoped_rules DINOv3ConvNextModel_scoped_rules[] = {
    {.rules = DINOv3ConvNextModel_name_rule}, {0}};
static const struct family DINOv3ConvNextModel_family = {.base_prefix = "model", .names = DINOv3ConvNextModel_scoped_rules};
static const struct layer_list DINOv3ViTModel_layer_list[] = {
    {.prefix = "model.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule DINOv3ViTModel_name_rule[] = {
    {.from = LIST("(?<!model\\.)layer."), .to = LIST("model.layer.")}, {0}};
static const struct scoped_rules DINOv3ViTModel_scoped_rules[] = {
    {.rules = DINOv3ViTModel_name_rule}, {0}};
static const struct family DINOv3ViTModel_family = {.base_prefix = "model", .embedding = "embeddings.patch_embeddings.weight", .layers = DINOv3ViTModel_layer_list, .names = DINOv3ViTModel_scoped_rules};
static const struct tie DistilBertForMaskedLM_tie[] = {
    {.copy = "vocab_projector.weight", .source = "distilbert.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list DistilBertForMaskedLM_layer_list[] = {
    {.prefix = "distilbert.transformer.layer.", .section = "", .count = "n_layers"}, {0}};
static const struct family DistilBertForMaskedLM_family = {.base_prefix = "distilbert", .embedding = "distilbert.embeddings.word_embeddings.weight", .head = "vocab_projector.weight", .ties = DistilBertForMaskedLM_tie, .layers = DistilBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list DistilBertModel_layer_list[] = {
    {.prefix = "transformer.layer.", .section = "", .count = "n_layers"}, {0}};
static const struct family DistilBertModel_family = {.base_prefix = "distilbert", .embedding = "embeddings.word_embeddings.weight", .layers = DistilBertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family DistilBertForSequenceClassification_family = {.base_prefix = "distilbert", .embedding = "distilbert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = DistilBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family DistilBertForQuestionAnswering_family = {.base_prefix = "distilbert", .embedding = "distilbert.embeddings.word_embeddings.weight", .layers = DistilBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family DonutSwinForImageClassification_family = {.base_prefix = "donut", .classifier = "classifier.weight"};
static const struct family DonutSwinModel_family = {.base_prefix = "donut"};
static const struct name_rule DoryForCausalLM_name_rule[] = {
    {.from = LIST("layers\\.(\\d+)\\.(mixer|attn_alpha|mlp_alpha)(?=\\.|$)")},
    {.from = LIST("\\.self_attn\\.g_proj\\."), .to = LIST(".self_attn.gate_proj.")},
    {.from = LIST("^backbone\\."), .to = LIST("model.")},
    {.from = LIST("\\.embeddings\\."), .to = LIST(".embed_tokens.")}, {0}};
static const struct scoped_rules DoryForCausalLM_scoped_rules[] = {
    {.rules = DoryForCausalLM_name_rule}, {0}};
static const struct family DoryForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AfmoeForCausalLM_layer_list, .names = DoryForCausalLM_scoped_rules};
static const struct family DoryModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AfmoeModel_layer_list, .names = DoryForCausalLM_scoped_rules};
static const struct layer_list Dots1ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key}, {0}};
static const struct family Dots1ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Dots1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list Dots1Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key}, {0}};
static const struct family Dots1Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Dots1Model_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list Dots3NoteForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = BeamForCausalLM_layer_key},
    {.prefix = "model.vision_tower.blocks.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = AXK1ForCausalLM_layer_key},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct experts Dots3NoteForConditionalGeneration_experts[] = {
    {.name = "model.language_model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "model.language_model.layers.*.mlp.experts.down_proj"},
    {.name = "model.vision_tower.blocks.*.mlp.experts.gate_up_proj"},
    {.name = "model.vision_tower.blocks.*.mlp.experts.down_proj"}, {0}};
static const struct name_rule Dots3NoteForConditionalGeneration_name_rule[] = {
    {.from = LIST("^audio_encoder\\.audio_adapter\\."), .to = LIST("audio_adapter.")},
    {.from = LIST("^(vision_encoder|audio_encoder|audio_adapter)\\."), .to = LIST("model.\\1.")}, {0}};
static const struct name_rule Dots3NoteForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^model\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("^(embed_tokens|layers|norm)\\."), .to = LIST("language_model.\\1.")},
    {.from = LIST("^vision_encoder\\."), .to = LIST("vision_tower.")},
    {.from = LIST("^audio_encoder\\."), .to = LIST("audio_tower.")},
    {.from = LIST("^audio_adapter\\."), .to = LIST("audio_tower.audio_adapter.")}, {0}};
static const struct name_rule Dots3NoteForConditionalGeneration_name_rule__[] = {
    {.from = LIST("^post_trunk_norm\\."), .to = LIST("norm.")},
    {.from = LIST("^adapter\\."), .to = LIST("merger.")},
    {.from = LIST("(blocks\\.\\d+)\\.norm_1\\."), .to = LIST("\\1.norm1.")},
    {.from = LIST("(blocks\\.\\d+)\\.norm_2\\."), .to = LIST("\\1.norm2.")},
    {.from = LIST("(blocks\\.\\d+\\.mlp)\\.fc1\\."), .to = LIST("\\1.gate_proj.")},
    {.from = LIST("(blocks\\.\\d+\\.mlp)\\.fc2\\."), .to = LIST("\\1.down_proj.")},
    {.from = LIST("(blocks\\.\\d+\\.mlp)\\.fc3\\."), .to = LIST("\\1.up_proj.")},
    {.from = LIST("\\.mlp\\.gate_weight(?!\\w)"), .to = LIST(".mlp.gate.weight")},
    {.from = LIST("\\.mlp\\.router_bias(?!\\w)"), .to = LIST(".mlp.e_score_correction_bias")},
    {.from = LIST(".mlp.experts.(\\d+)\\.fc1.weight(?!\\w)", ".mlp.experts.(\\d+)\\.fc3.weight(?!\\w)"), .to = LIST(".mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST(".mlp.experts.(\\d+)\\.fc2.weight(?!\\w)"), .to = LIST(".mlp.experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct name_rule Dots3NoteForConditionalGeneration_name_rule___[] = {
    {.from = LIST("^audio_adapter\\."), .to = LIST("adapter.")},
    {.from = LIST("^adapter\\.proj\\.0\\."), .to = LIST("adapter.norm.")},
    {.from = LIST("^adapter\\.proj\\.1\\."), .to = LIST("adapter.fc1.")},
    {.from = LIST("^adapter\\.proj\\.3\\."), .to = LIST("adapter.fc2.")},
    {.from = LIST("dots_encoder\\.speech_encoder\\."), .to = LIST("speech_encoder.")},
    {.from = LIST("speech_encoder\\.(conv2d[123]|conv_out)\\."), .to = LIST("speech_encoder.conv_stem.\\1.")},
    {.from = LIST("conv_stem\\.conv2d1\\."), .to = LIST("conv_stem.convs.0.")},
    {.from = LIST("conv_stem\\.conv2d2\\."), .to = LIST("conv_stem.convs.1.")},
    {.from = LIST("conv_stem\\.conv2d3\\."), .to = LIST("conv_stem.convs.2.")},
    {.from = LIST("(speech_encoder\\.layers\\.\\d+\\.self_attn)\\.out_proj\\."), .to = LIST("\\1.o_proj.")},
    {.from = LIST("\\.self_attn_layer_norm\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.final_layer_norm\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("(speech_encoder\\.layers\\.\\d+)\\.fc1\\."), .to = LIST("\\1.mlp.gate_up_proj.")},
    {.from = LIST("(speech_encoder\\.layers\\.\\d+)\\.fc2\\."), .to = LIST("\\1.mlp.down_proj.")},
    {.from = LIST("^speech_encoder\\.(conv_stem|layers|layer_norm)\\."), .to = LIST("\\1.")}, {0}};
static const struct scoped_rules Dots3NoteForConditionalGeneration_scoped_rules[] = {
    {.rules = Dots3NoteForConditionalGeneration_name_rule},
    {.rules = Dots3NoteForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AfmoeForCausalLM_name_rule, .scope = "language_model."},
    {.rules = Dots3NoteForConditionalGeneration_name_rule__, .scope = "vision_tower."},
    {.rules = Dots3NoteForConditionalGeneration_name_rule___, .scope = "audio_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Dots3NoteForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Dots3NoteForConditionalGeneration_layer_list, .experts = Dots3NoteForConditionalGeneration_experts, .names = Dots3NoteForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct scoped_rules Dots3NoteForCausalLM_scoped_rules[] = {
    {.rules = AfmoeForCausalLM_name_rule, .scope = ""}, {0}};
static const struct family Dots3NoteForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = BeamForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Dots3NoteForCausalLM_scoped_rules};
static const struct layer_list Dots3NoteModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = BeamForCausalLM_layer_key},
    {.prefix = "vision_tower.blocks.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = AXK1ForCausalLM_layer_key},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct experts Dots3NoteModel_experts[] = {
    {.name = "language_model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "language_model.layers.*.mlp.experts.down_proj"},
    {.name = "vision_tower.blocks.*.mlp.experts.gate_up_proj"},
    {.name = "vision_tower.blocks.*.mlp.experts.down_proj"}, {0}};
static const struct scoped_rules Dots3NoteModel_scoped_rules[] = {
    {.rules = Dots3NoteForConditionalGeneration_name_rule_},
    {.rules = AfmoeForCausalLM_name_rule, .scope = "language_model."},
    {.rules = Dots3NoteForConditionalGeneration_name_rule__, .scope = "vision_tower."},
    {.rules = Dots3NoteForConditionalGeneration_name_rule___, .scope = "audio_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Dots3NoteModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Dots3NoteModel_layer_list, .experts = Dots3NoteModel_experts, .names = Dots3NoteModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list DPRQuestionEncoder_layer_list[] = {
    {.prefix = "question_encoder.bert_model.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family DPRQuestionEncoder_family = {.base_prefix = "question_encoder", .embedding = "question_encoder.bert_model.embeddings.word_embeddings.weight", .layers = DPRQuestionEncoder_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family DPTModel_family = {.base_prefix = "dpt", .layers = BertModel_layer_list};
static const struct layer_list EdgeTamModel_layer_list[] = {
    {.prefix = "mask_decoder.transformer.layers.", .section = "mask_decoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family EdgeTamModel_family = {.base_prefix = "edgetam", .layers = EdgeTamModel_layer_list};
static const struct layer_list EdgeTamVideoModel_layer_list[] = {
    {.prefix = "memory_attention.layers.", .section = "", .count = "memory_attention_num_layers"},
    {.prefix = "memory_encoder.memory_fuser.layers.", .section = "", .count = "memory_fuser_num_layers"},
    {.prefix = "spatial_perceiver.layers.", .section = "", .count = "perceiver_resampler_num_layers"},
    {.prefix = "mask_decoder.transformer.layers.", .section = "mask_decoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family EdgeTamVideoModel_family = {.base_prefix = "edgetam_video", .layers = EdgeTamVideoModel_layer_list};
static const struct family EdgeTamVisionModel_family = {.base_prefix = "edgetam"};
static const struct layer_list EfficientLoFTRModel_layer_list[] = {
    {.prefix = "local_feature_transformer.layers.", .section = "", .count = "num_attention_layers"}, {0}};
static const struct family EfficientLoFTRModel_family = {.base_prefix = "efficientloftr", .layers = EfficientLoFTRModel_layer_list};
static const struct family EfficientNetForImageClassification_family = {.base_prefix = "efficientnet", .classifier = "classifier.weight"};
static const struct family EfficientNetModel_family = {.base_prefix = "efficientnet"};
static const struct tie ElectraForMaskedLM_tie[] = {
    {.copy = "generator_lm_head.weight", .source = "electra.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ElectraForMaskedLM_layer_list[] = {
    {.prefix = "electra.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family ElectraForMaskedLM_family = {.base_prefix = "electra", .embedding = "electra.embeddings.word_embeddings.weight", .head = "generator_lm_head.weight", .ties = ElectraForMaskedLM_tie, .layers = ElectraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ElectraForPreTraining_family = {.base_prefix = "electra", .embedding = "electra.embeddings.word_embeddings.weight", .layers = ElectraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ElectraModel_family = {.base_prefix = "electra", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ElectraForSequenceClassification_family = {.base_prefix = "electra", .embedding = "electra.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = ElectraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ElectraForTokenClassification_family = {.base_prefix = "electra", .embedding = "electra.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = ElectraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list EmbeddingGemma2Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key}, {0}};
static const struct scoped_rules EmbeddingGemma2Model_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family EmbeddingGemma2Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = EmbeddingGemma2Model_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list EmbeddingGemma2TextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key}, {0}};
static const struct family EmbeddingGemma2TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = EmbeddingGemma2TextModel_layer_list};
static const struct tie Emu3ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.text_model.embed_tokens.weight", .section = "", .stored = "text_model.lm_head.weight"}, {0}};
static const struct layer_list Emu3ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.text_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vqmodel.decoder.time_res_stack.", .section = "vq_config", .count = "num_res_blocks"},
    {.prefix = "model.vqmodel.encoder.time_res_stack.", .section = "vq_config", .count = "num_res_blocks"}, {0}};
static const struct name_rule Emu3ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^text_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^text_model(?!\\w)"), .to = LIST("model.text_model")},
    {.from = LIST("^vqmodel(?!\\w)"), .to = LIST("model.vqmodel")}, {0}};
static const struct name_rule Emu3ForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^text_model.model(?!\\w)"), .to = LIST("text_model")}, {0}};
static const struct scoped_rules Emu3ForConditionalGeneration_scoped_rules[] = {
    {.rules = Emu3ForConditionalGeneration_name_rule},
    {.rules = Emu3ForConditionalGeneration_name_rule_, .scope = ""}, {0}};
static const struct family Emu3ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.text_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Emu3ForConditionalGeneration_tie, .layers = Emu3ForConditionalGeneration_layer_list, .names = Emu3ForConditionalGeneration_scoped_rules, .text_prefix = "model.text_model.", .text_section = "text_config"};
static const struct layer_list Emu3Model_layer_list[] = {
    {.prefix = "text_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vqmodel.decoder.time_res_stack.", .section = "vq_config", .count = "num_res_blocks"},
    {.prefix = "vqmodel.encoder.time_res_stack.", .section = "vq_config", .count = "num_res_blocks"}, {0}};
static const struct scoped_rules Emu3Model_scoped_rules[] = {
    {.rules = Emu3ForConditionalGeneration_name_rule_}, {0}};
static const struct family Emu3Model_family = {.base_prefix = "model", .embedding = "text_model.embed_tokens.weight", .layers = Emu3Model_layer_list, .names = Emu3Model_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family EncodecModel_family = {.base_prefix = "encodec", .names = BarkModel_scoped_rules};
static const struct layer_key ErgoForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 4},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list ErgoForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = ErgoForCausalLM_layer_key}, {0}};
static const struct experts ErgoForCausalLM_experts[] = {
    {.name = "model.layers.*.mlp.experts.up_proj", .transposed = true},
    {.name = "model.layers.*.mlp.experts.down_proj", .transposed = true}, {0}};
static const struct name_rule ErgoForCausalLM_name_rule[] = {
    {.from = LIST("^tok_embeddings\\."), .to = LIST("model.embed_tokens.")},
    {.from = LIST("^norm\\."), .to = LIST("model.norm.")},
    {.from = LIST("^output\\."), .to = LIST("lm_head.")},
    {.from = LIST("^layers\\."), .to = LIST("model.layers.")},
    {.from = LIST("\\.attention_norm\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.post_attention_norm\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("\\.ffn_norm\\."), .to = LIST(".pre_feedforward_layernorm.")},
    {.from = LIST("\\.post_ffn_norm\\."), .to = LIST(".post_feedforward_layernorm.")},
    {.from = LIST("\\.post_attention_residual\\.scale(?!\\w)"), .to = LIST(".attention_residual_gate.weight")},
    {.from = LIST("\\.post_ffn_residual\\.scale(?!\\w)"), .to = LIST(".feedforward_residual_gate.weight")},
    {.from = LIST("\\.attention\\.wqkv\\."), .to = LIST(".self_attn.qkv_proj.")},
    {.from = LIST("\\.attention\\.wo\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.attention\\.q_norm\\."), .to = LIST(".self_attn.q_norm.")},
    {.from = LIST("\\.attention\\.k_norm\\."), .to = LIST(".self_attn.k_norm.")},
    {.from = LIST("\\.feed_forward\\.up\\."), .to = LIST(".mlp.up_proj.")},
    {.from = LIST("\\.feed_forward\\.down\\."), .to = LIST(".mlp.down_proj.")},
    {.from = LIST("feed_forward\\.gate_kernel(?!\\w)"), .to = LIST("mlp.gate.linear.weight"), .conversion = CONVERT_TRANSPOSE},
    {.from = LIST("\\.feed_forward\\.router_bias(?!\\w)"), .to = LIST(".mlp.gate.e_score_correction_bias")},
    {.from = LIST("\\.feed_forward\\.up_proj(?!\\w)"), .to = LIST(".mlp.experts.up_proj")},
    {.from = LIST("\\.feed_forward\\.down_proj(?!\\w)"), .to = LIST(".mlp.experts.down_proj")},
    {.from = LIST("\\.feed_forward\\.expert_output_norm\\.scale(?!\\w)"), .to = LIST(".mlp.experts.post_expert_norm.weight")},
    {.from = LIST("feed_forward\\.shared_up_proj(?!\\w)"), .to = LIST("mlp.shared_experts.up_proj.weight"), .conversion = CONVERT_TRANSPOSE},
    {.from = LIST("feed_forward\\.shared_down_proj(?!\\w)"), .to = LIST("mlp.shared_experts.down_proj.weight"), .conversion = CONVERT_TRANSPOSE},
    {.from = LIST("\\.feed_forward\\.shared_expert_output_norm\\.scale(?!\\w)"), .to = LIST(".mlp.shared_experts.norm.weight")}, {0}};
static const struct scoped_rules ErgoForCausalLM_scoped_rules[] = {
    {.rules = ErgoForCausalLM_name_rule}, {0}};
static const struct family ErgoForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = ErgoForCausalLM_layer_list, .experts = ErgoForCausalLM_experts, .names = ErgoForCausalLM_scoped_rules};
static const struct layer_list ErgoModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = ErgoForCausalLM_layer_key}, {0}};
static const struct experts ErgoModel_experts[] = {
    {.name = "layers.*.mlp.experts.up_proj", .transposed = true},
    {.name = "layers.*.mlp.experts.down_proj", .transposed = true}, {0}};
static const struct family ErgoModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ErgoModel_layer_list, .experts = ErgoModel_experts, .names = ErgoForCausalLM_scoped_rules};
static const struct tie ErnieForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "ernie.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ErnieForMaskedLM_layer_list[] = {
    {.prefix = "ernie.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family ErnieForMaskedLM_family = {.base_prefix = "ernie", .embedding = "ernie.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = ErnieForMaskedLM_tie, .layers = ErnieForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie ErnieForCausalLM_tie[] = {
    {.copy = "cls.predictions.decoder.weight", .source = "ernie.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true}, {0}};
static const struct family ErnieForCausalLM_family = {.base_prefix = "ernie", .embedding = "ernie.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = ErnieForCausalLM_tie, .layers = ErnieForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ErnieModel_family = {.base_prefix = "ernie", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ErnieForSequenceClassification_family = {.base_prefix = "ernie", .embedding = "ernie.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = ErnieForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ErnieForQuestionAnswering_family = {.base_prefix = "ernie", .embedding = "ernie.embeddings.word_embeddings.weight", .layers = ErnieForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct name_rule Ernie4_5_MoeForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.moe_statics.e_score_correction_bias(?!\\w)"), .to = LIST("mlp.gate.moe_statics.e_score_correction_bias")}, {0}};
static const struct scoped_rules Ernie4_5_MoeForCausalLM_scoped_rules[] = {
    {.rules = Ernie4_5_MoeForCausalLM_name_rule}, {0}};
static const struct family Ernie4_5_MoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Ernie4_5_MoeForCausalLM_scoped_rules};
static const struct family Ernie4_5_MoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AfmoeModel_experts, .names = Ernie4_5_MoeForCausalLM_scoped_rules};
static const struct layer_list Ernie4_5_VLMoeForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AXK1ForCausalLM_layer_key},
    {.prefix = "model.vision_tower.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct experts Ernie4_5_VLMoeForConditionalGeneration_experts[] = {
    {.name = "model.language_model.layers.*.mlp.text_moe.experts.gate_up_proj"},
    {.name = "model.language_model.layers.*.mlp.text_moe.experts.down_proj"},
    {.name = "model.language_model.layers.*.mlp.vision_moe.experts.gate_up_proj"},
    {.name = "model.language_model.layers.*.mlp.vision_moe.experts.down_proj"}, {0}};
static const struct name_rule Ernie4_5_VLMoeForConditionalGeneration_name_rule[] = {
    {.from = LIST("vision_model(?!\\w)"), .to = LIST("vision_tower")},
    {.from = LIST("spatial_linear.0(?!\\w)"), .to = LIST("spatial_linear.fc1")},
    {.from = LIST("spatial_linear.2(?!\\w)"), .to = LIST("spatial_linear.fc2")},
    {.from = LIST("spatial_linear.3(?!\\w)"), .to = LIST("spatial_linear.ln")},
    {.from = LIST("temporal_linear.0(?!\\w)"), .to = LIST("temporal_linear.fc1")},
    {.from = LIST("temporal_linear.2(?!\\w)"), .to = LIST("temporal_linear.fc2")},
    {.from = LIST("temporal_linear.3(?!\\w)"), .to = LIST("temporal_linear.ln")},
    {.from = LIST("(?<!language_model\\.)embed_tokens(?!\\w)"), .to = LIST("language_model.embed_tokens")},
    {.from = LIST("(?<!language_model\\.)layers(?!\\w)"), .to = LIST("language_model.layers")},
    {.from = LIST("(?<!_)(?<!\\w)norm\\."), .to = LIST("language_model.norm.")},
    {.from = LIST("mlp.gate.weight_1(?!\\w)"), .to = LIST("mlp.vision_moe.gate.weight"), .conversion = CONVERT_TRANSPOSE},
    {.from = LIST("mlp.gate.weight(?!\\w)"), .to = LIST("mlp.text_moe.gate.weight"), .conversion = CONVERT_TRANSPOSE},
    {.from = LIST("mlp.moe_statics.e_score_correction_bias(?!\\w)"), .to = LIST("mlp.text_moe.gate.moe_statics.e_score_correction_bias", "mlp.vision_moe.gate.moe_statics.e_score_correction_bias"), .conversion = CONVERT_CHUNK},
    {.from = LIST("experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("text_moe.experts.down_proj", "vision_moe.experts.down_proj"), .conversion = CONVERT_OTHER},
    {.from = LIST("experts.(\\d+)\\.gate_proj.weight(?!\\w)", "experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("text_moe.experts.gate_up_proj", "vision_moe.experts.gate_up_proj"), .conversion = CONVERT_OTHER},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Ernie4_5_VLMoeForConditionalGeneration_scoped_rules[] = {
    {.rules = Ernie4_5_VLMoeForConditionalGeneration_name_rule}, {0}};
static const struct family Ernie4_5_VLMoeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = Ernie4_5_VLMoeForConditionalGeneration_layer_list, .experts = Ernie4_5_VLMoeForConditionalGeneration_experts, .names = Ernie4_5_VLMoeForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Ernie4_5_VLMoeModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AXK1ForCausalLM_layer_key},
    {.prefix = "vision_tower.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct experts Ernie4_5_VLMoeModel_experts[] = {
    {.name = "language_model.layers.*.mlp.text_moe.experts.gate_up_proj"},
    {.name = "language_model.layers.*.mlp.text_moe.experts.down_proj"},
    {.name = "language_model.layers.*.mlp.vision_moe.experts.gate_up_proj"},
    {.name = "language_model.layers.*.mlp.vision_moe.experts.down_proj"}, {0}};
static const struct family Ernie4_5_VLMoeModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Ernie4_5_VLMoeModel_layer_list, .experts = Ernie4_5_VLMoeModel_experts, .names = Ernie4_5_VLMoeForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie EsmForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "esm.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list EsmForMaskedLM_layer_list[] = {
    {.prefix = "esm.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule EsmForMaskedLM_name_rule[] = {
    {.from = LIST("encoder.layer.(\\d+)\\.attention.self.rotary_embeddings.inv_freq(?!\\w)"), .to = LIST("rotary_embeddings.inv_freq")},
    {.from = LIST("rotary_embeddings.inv_freq(?!\\w)"), .to = LIST("rotary_emb.inv_freq")},
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")},
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")}, {0}};
static const struct scoped_rules EsmForMaskedLM_scoped_rules[] = {
    {.rules = EsmForMaskedLM_name_rule}, {0}};
static const struct family EsmForMaskedLM_family = {.base_prefix = "esm", .embedding = "esm.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = EsmForMaskedLM_tie, .layers = EsmForMaskedLM_layer_list, .names = EsmForMaskedLM_scoped_rules};
static const struct family EsmModel_family = {.base_prefix = "esm", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = EsmForMaskedLM_scoped_rules};
static const struct family EsmForSequenceClassification_family = {.base_prefix = "esm", .embedding = "esm.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = EsmForMaskedLM_layer_list, .names = EsmForMaskedLM_scoped_rules};
static const struct family EsmForTokenClassification_family = {.base_prefix = "esm", .embedding = "esm.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = EsmForMaskedLM_layer_list, .names = EsmForMaskedLM_scoped_rules};
static const struct layer_list EsmcForMaskedLM_layer_list[] = {
    {.prefix = "esmc.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family EsmcForMaskedLM_family = {.base_prefix = "esmc", .embedding = "esmc.embed_tokens.weight", .head = "lm_head.decoder.weight", .layers = EsmcForMaskedLM_layer_list};
static const struct family EsmcModel_family = {.base_prefix = "esmc", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list};
static const struct family EsmcForSequenceClassification_family = {.base_prefix = "esmc", .embedding = "esmc.embed_tokens.weight", .classifier = "classifier.out_proj.weight", .layers = EsmcForMaskedLM_layer_list};
static const struct family EsmcForTokenClassification_family = {.base_prefix = "esmc", .embedding = "esmc.embed_tokens.weight", .classifier = "score.weight", .layers = EsmcForMaskedLM_layer_list};
static const struct family EuroBertForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "classifier.weight", .layers = ApertusForCausalLM_layer_list};
static const struct layer_list EvollaForProteinText2Text_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "model.protein_encoder.model.encoder.layer.", .section = "protein_encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule EvollaForProteinText2Text_name_rule[] = {
    {.from = LIST("rotary_embeddings.inv_freq(?!\\w)"), .to = LIST("rotary_emb.inv_freq")},
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")}, {0}};
static const struct scoped_rules EvollaForProteinText2Text_scoped_rules[] = {
    {.rules = EvollaForProteinText2Text_name_rule}, {0}};
static const struct family EvollaForProteinText2Text_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = EvollaForProteinText2Text_layer_list, .names = EvollaForProteinText2Text_scoped_rules};
static const struct layer_list EvollaModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "protein_encoder.model.encoder.layer.", .section = "protein_encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family EvollaModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = EvollaModel_layer_list, .names = EvollaForProteinText2Text_scoped_rules};
static const struct name_rule LlamaForCausalLM_name_rule[] = {
    {.from = LIST("^transformer\\.wte\\."), .to = LIST("model.embed_tokens.")},
    {.from = LIST("^transformer\\.h\\."), .to = LIST("model.layers.")},
    {.from = LIST("^transformer\\.ln_f\\."), .to = LIST("model.norm.")},
    {.from = LIST("\\.attn\\.attention\\."), .to = LIST(".self_attn.")},
    {.from = LIST("\\.self_attn\\.out_proj\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.ln_1\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.ln_2\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("\\.mlp\\.c_fc_0\\."), .to = LIST(".mlp.gate_proj.")},
    {.from = LIST("\\.mlp\\.c_fc_1\\."), .to = LIST(".mlp.up_proj.")},
    {.from = LIST("\\.mlp\\.c_proj\\."), .to = LIST(".mlp.down_proj.")}, {0}};
static const struct scoped_rules LlamaForCausalLM_scoped_rules[] = {
    {.rules = LlamaForCausalLM_name_rule}, {0}};
static const struct family LlamaForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .names = LlamaForCausalLM_scoped_rules};
static const struct family LlamaModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .names = LlamaForCausalLM_scoped_rules};
static const struct family Exaone4ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AfmoeForCausalLM_layer_list};
static const struct family Exaone4ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = AfmoeForCausalLM_layer_list};
static const struct layer_list Exaone4ForQuestionAnswering_layer_list[] = {
    {.prefix = "transformer.layers.", .section = "", .count = "num_hidden_layers", .by_layer = AfmoeForCausalLM_layer_key}, {0}};
static const struct family Exaone4ForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embed_tokens.weight", .layers = Exaone4ForQuestionAnswering_layer_list};
static const struct layer_list Exaone4_5_ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AfmoeForCausalLM_layer_key},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Exaone4_5_ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Exaone4_5_ForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Exaone4_5_Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AfmoeForCausalLM_layer_key},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Exaone4_5_Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Exaone4_5_Model_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct name_rule ExaoneMoeForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.e_score_correction_bias(?!\\w)"), .to = LIST("mlp.gate.e_score_correction_bias")}, {0}};
static const struct scoped_rules ExaoneMoeForCausalLM_scoped_rules[] = {
    {.rules = ExaoneMoeForCausalLM_name_rule}, {0}};
static const struct family ExaoneMoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ErgoForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = ExaoneMoeForCausalLM_scoped_rules};
static const struct family ExaoneMoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ErgoModel_layer_list, .experts = AfmoeModel_experts, .names = ExaoneMoeForCausalLM_scoped_rules};
static const struct layer_list FalconForCausalLM_layer_list[] = {
    {.prefix = "transformer.h.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family FalconForCausalLM_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .head = "lm_head.weight", .ties = BloomForCausalLM_tie, .layers = FalconForCausalLM_layer_list};
static const struct layer_list FalconModel_layer_list[] = {
    {.prefix = "h.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family FalconModel_family = {.base_prefix = "transformer", .embedding = "word_embeddings.weight", .layers = FalconModel_layer_list};
static const struct family FalconForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .classifier = "score.weight", .layers = FalconForCausalLM_layer_list};
static const struct family FalconForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .classifier = "classifier.weight", .layers = FalconForCausalLM_layer_list};
static const struct family FalconForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.word_embeddings.weight", .layers = FalconForCausalLM_layer_list};
static const struct tie FalconMambaForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "backbone.embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list FalconMambaForCausalLM_layer_list[] = {
    {.prefix = "backbone.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family FalconMambaForCausalLM_family = {.base_prefix = "backbone", .embedding = "backbone.embeddings.weight", .head = "lm_head.weight", .ties = FalconMambaForCausalLM_tie, .layers = FalconMambaForCausalLM_layer_list};
static const struct family FalconMambaModel_family = {.base_prefix = "backbone", .embedding = "embeddings.weight", .layers = ApertusModel_layer_list};
static const struct layer_list FastVlmForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key}, {0}};
static const struct family FastVlmForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = FastVlmForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list FastVlmModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key}, {0}};
static const struct family FastVlmModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = FastVlmModel_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list FastSpeech2ConformerModel_layer_list[] = {
    {.prefix = "speech_decoder_postnet.layers.", .section = "", .count = "speech_decoder_postnet_layers"}, {0}};
static const struct family FastSpeech2ConformerModel_family = {.base_prefix = "fastspeech2_conformer", .layers = FastSpeech2ConformerModel_layer_list};
static const struct layer_list FastSpeech2ConformerWithHifiGan_layer_list[] = {
    {.prefix = "model.speech_decoder_postnet.layers.", .section = "model_config", .count = "speech_decoder_postnet_layers"}, {0}};
static const struct family FastSpeech2ConformerWithHifiGan_family = {.base_prefix = "", .layers = FastSpeech2ConformerWithHifiGan_layer_list};
static const struct tie FlaubertWithLMHeadModel_tie[] = {
    {.copy = "pred_layer.proj.weight", .source = "transformer.embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list FlaubertWithLMHeadModel_layer_list[] = {
    {.prefix = "transformer.attentions.", .section = "", .count = "n_layers"},
    {.prefix = "transformer.layer_norm1.", .section = "", .count = "n_layers"},
    {.prefix = "transformer.ffns.", .section = "", .count = "n_layers"},
    {.prefix = "transformer.layer_norm2.", .section = "", .count = "n_layers"}, {0}};
static const struct family FlaubertWithLMHeadModel_family = {.base_prefix = "transformer", .embedding = "transformer.embeddings.weight", .head = "pred_layer.proj.weight", .ties = FlaubertWithLMHeadModel_tie, .layers = FlaubertWithLMHeadModel_layer_list};
static const struct layer_list FlaubertModel_layer_list[] = {
    {.prefix = "attentions.", .section = "", .count = "n_layers"},
    {.prefix = "layer_norm1.", .section = "", .count = "n_layers"},
    {.prefix = "ffns.", .section = "", .count = "n_layers"},
    {.prefix = "layer_norm2.", .section = "", .count = "n_layers"}, {0}};
static const struct family FlaubertModel_family = {.base_prefix = "transformer", .embedding = "embeddings.weight", .layers = FlaubertModel_layer_list};
static const struct family FlaubertForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.embeddings.weight", .classifier = "sequence_summary.summary.weight", .layers = FlaubertWithLMHeadModel_layer_list};
static const struct family FlaubertForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.embeddings.weight", .classifier = "classifier.weight", .layers = FlaubertWithLMHeadModel_layer_list};
static const struct family FlaubertForQuestionAnsweringSimple_family = {.base_prefix = "transformer", .embedding = "transformer.embeddings.weight", .layers = FlaubertWithLMHeadModel_layer_list};
static const struct tie FlavaForPreTraining_tie[] = {
    {.copy = "mmm_text_head.bias", .source = "mmm_text_head.decoder.bias", .section = "", .by_default = true},
    {.copy = "mim_head.bias", .source = "mim_head.decoder.bias", .section = "", .by_default = true},
    {.copy = "mlm_head.bias", .source = "mlm_head.decoder.bias", .section = "", .by_default = true},
    {.copy = "mmm_image_head.bias", .source = "mmm_image_head.decoder.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list FlavaForPreTraining_layer_list[] = {
    {.prefix = "flava.text_model.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "flava.image_model.encoder.layer.", .section = "image_config", .count = "num_hidden_layers"},
    {.prefix = "flava.multimodal_model.encoder.layer.", .section = "multimodal_config", .count = "num_hidden_layers"}, {0}};
static const struct family FlavaForPreTraining_family = {.base_prefix = "flava", .ties = FlavaForPreTraining_tie, .layers = FlavaForPreTraining_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "flava.text_model.", .text_section = "text_config"};
static const struct layer_list FlavaModel_layer_list[] = {
    {.prefix = "text_model.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "image_model.encoder.layer.", .section = "image_config", .count = "num_hidden_layers"},
    {.prefix = "multimodal_model.encoder.layer.", .section = "multimodal_config", .count = "num_hidden_layers"}, {0}};
static const struct family FlavaModel_family = {.base_prefix = "flava", .layers = FlavaModel_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_key FlintForCausalLM_layer_key[] = {
    {.name = "layer_types"}, {0}};
static const struct layer_list FlintForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key}, {0}};
static const struct name_rule FlintForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("self_attn.softmax_offset(?!\\w)"), .to = LIST("self_attn.sinks")}, {0}};
static const struct scoped_rules FlintForCausalLM_scoped_rules[] = {
    {.rules = FlintForCausalLM_name_rule}, {0}};
static const struct family FlintForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = FlintForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = FlintForCausalLM_scoped_rules};
static const struct layer_list FlintModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key}, {0}};
static const struct family FlintModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = FlintModel_layer_list, .experts = AfmoeModel_experts, .names = FlintForCausalLM_scoped_rules};
static const struct tie Florence2ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.shared.weight", .section = "", .by_default = true},
    {.copy = "model.language_model.decoder.embed_tokens.weight", .source = "model.language_model.shared.weight", .section = "text_config", .by_default = true},
    {.copy = "model.language_model.encoder.embed_tokens.weight", .source = "model.language_model.shared.weight", .section = "text_config", .by_default = true}, {0}};
static const struct layer_list Florence2ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.decoder.layers.", .section = "text_config", .count = "decoder_layers"},
    {.prefix = "model.language_model.encoder.layers.", .section = "text_config", .count = "encoder_layers"}, {0}};
static const struct family Florence2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.shared.weight", .head = "lm_head.weight", .ties = Florence2ForConditionalGeneration_tie, .layers = Florence2ForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct tie Florence2Model_tie[] = {
    {.copy = "language_model.decoder.embed_tokens.weight", .source = "language_model.shared.weight", .section = "text_config", .by_default = true},
    {.copy = "language_model.encoder.embed_tokens.weight", .source = "language_model.shared.weight", .section = "text_config", .by_default = true}, {0}};
static const struct layer_list Florence2Model_layer_list[] = {
    {.prefix = "language_model.decoder.layers.", .section = "text_config", .count = "decoder_layers"},
    {.prefix = "language_model.encoder.layers.", .section = "text_config", .count = "encoder_layers"}, {0}};
static const struct family Florence2Model_family = {.base_prefix = "model", .embedding = "language_model.shared.weight", .ties = Florence2Model_tie, .layers = Florence2Model_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie FNetForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "fnet.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list FNetForMaskedLM_layer_list[] = {
    {.prefix = "fnet.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family FNetForMaskedLM_family = {.base_prefix = "fnet", .embedding = "fnet.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = FNetForMaskedLM_tie, .layers = FNetForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family FNetModel_family = {.base_prefix = "fnet", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family FNetForSequenceClassification_family = {.base_prefix = "fnet", .embedding = "fnet.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = FNetForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family FNetForQuestionAnswering_family = {.base_prefix = "fnet", .embedding = "fnet.embeddings.word_embeddings.weight", .layers = FNetForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family FocalNetForImageClassification_family = {.base_prefix = "focalnet", .classifier = "classifier.weight"};
static const struct family FocalNetModel_family = {.base_prefix = "focalnet"};
static const struct tie FSMTForConditionalGeneration_tie[] = {
    {.copy = "model.encoder.embed_tokens.weight", .source = "model.decoder.embed_tokens.weight", .section = ""},
    {.copy = "model.decoder.output_projection.weight", .source = "model.decoder.embed_tokens.weight", .section = ""}, {0}};
static const struct family FSMTForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.encoder.embed_tokens.weight", .head = "model.decoder.embed_tokens.weight", .ties = FSMTForConditionalGeneration_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct tie FSMTModel_tie[] = {
    {.copy = "encoder.embed_tokens.weight", .source = "decoder.embed_tokens.weight", .section = ""},
    {.copy = "decoder.output_projection.weight", .source = "decoder.embed_tokens.weight", .section = ""}, {0}};
static const struct family FSMTModel_family = {.base_prefix = "model", .embedding = "encoder.embed_tokens.weight", .head = "decoder.embed_tokens.weight", .ties = FSMTModel_tie, .layers = BartModel_layer_list};
static const struct layer_list FunAsrNanoForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"},
    {.prefix = "model.multi_modal_projector.layers.", .section = "adaptor_config", .count = "num_hidden_layers"}, {0}};
static const struct family FunAsrNanoForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = FunAsrNanoForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list FunAsrNanoModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"},
    {.prefix = "multi_modal_projector.layers.", .section = "adaptor_config", .count = "num_hidden_layers"}, {0}};
static const struct family FunAsrNanoModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = FunAsrNanoModel_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family FunAsrNanoEncoder_family = {.base_prefix = "model", .layers = ApertusModel_layer_list};
static const struct tie FunnelForMaskedLM_tie[] = {
    {.copy = "lm_head.weight", .source = "funnel.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list FunnelForMaskedLM_layer_list[] = {
    {.prefix = "funnel.decoder.layers.", .section = "", .count = "num_decoder_layers"}, {0}};
static const struct family FunnelForMaskedLM_family = {.base_prefix = "funnel", .embedding = "funnel.embeddings.word_embeddings.weight", .head = "lm_head.weight", .ties = FunnelForMaskedLM_tie, .layers = FunnelForMaskedLM_layer_list};
static const struct family FunnelForPreTraining_family = {.base_prefix = "funnel", .embedding = "funnel.embeddings.word_embeddings.weight", .layers = FunnelForMaskedLM_layer_list};
static const struct layer_list FunnelModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "num_decoder_layers"}, {0}};
static const struct family FunnelModel_family = {.base_prefix = "funnel", .embedding = "embeddings.word_embeddings.weight", .layers = FunnelModel_layer_list};
static const struct family FunnelBaseModel_family = {.base_prefix = "funnel", .embedding = "embeddings.word_embeddings.weight"};
static const struct family FunnelForSequenceClassification_family = {.base_prefix = "funnel", .embedding = "funnel.embeddings.word_embeddings.weight", .classifier = "classifier.linear_out.weight"};
static const struct family FunnelForTokenClassification_family = {.base_prefix = "funnel", .embedding = "funnel.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = FunnelForMaskedLM_layer_list};
static const struct name_rule FuyuForCausalLM_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^vision_embed_tokens(?!\\w)"), .to = LIST("model.vision_embed_tokens")}, {0}};
static const struct scoped_rules FuyuForCausalLM_scoped_rules[] = {
    {.rules = FuyuForCausalLM_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family FuyuForCausalLM_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = Apertus1p5ForConditionalGeneration_layer_list, .names = FuyuForCausalLM_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family FuyuModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Apertus1p5Model_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_key Gemma2ForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"full_attention\"]", .period = 2}, {0}};
static const struct layer_list Gemma2ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Gemma2ForCausalLM_layer_key}, {0}};
static const struct family Gemma2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = Gemma2ForCausalLM_layer_list};
static const struct layer_list Gemma2Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Gemma2ForCausalLM_layer_key}, {0}};
static const struct family Gemma2Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Gemma2Model_layer_list};
static const struct family Gemma2ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = Gemma2ForCausalLM_layer_list};
static const struct layer_list Gemma3ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "model.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Gemma3ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = Gemma3ForConditionalGeneration_layer_list, .names = AyaVisionForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Gemma3Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Gemma3Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Gemma3Model_layer_list, .names = AyaVisionModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Gemma3ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .classifier = "score.weight", .layers = Gemma3ForConditionalGeneration_layer_list, .names = AyaVisionForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Gemma3ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key}, {0}};
static const struct family Gemma3ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = Gemma3ForCausalLM_layer_list};
static const struct family Gemma3TextForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = Gemma3ForCausalLM_layer_list};
static const struct layer_list Gemma3nAudioEncoder_layer_list[] = {
    {.prefix = "conformer.", .section = "", .count = "conf_num_hidden_layers"}, {0}};
static const struct family Gemma3nAudioEncoder_family = {.base_prefix = "model", .layers = Gemma3nAudioEncoder_layer_list};
static const struct layer_key Gemma3nForCausalLM_layer_key[] = {
    {.name = "activation_sparsity_pattern"},
    {.name = "intermediate_size", .pattern = "[16384]", .period = 1},
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 5}, {0}};
static const struct layer_list Gemma3nForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Gemma3nForCausalLM_layer_key}, {0}};
static const struct family Gemma3nForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = Gemma3nForCausalLM_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct layer_list Gemma3nTextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Gemma3nForCausalLM_layer_key}, {0}};
static const struct family Gemma3nTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Gemma3nTextModel_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct layer_list Gemma4ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key}, {0}};
static const struct family Gemma4ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = Gemma4ForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Gemma4AudioModel_family = {.base_prefix = "model.audio_tower", .layers = ApertusModel_layer_list};
static const struct name_rule Gemma4UnifiedForConditionalGeneration_name_rule[] = {
    {.from = LIST("vision_embedder\\.patch_ln1(?!\\w)"), .to = LIST("embed_vision.patch_ln1")},
    {.from = LIST("vision_embedder\\.patch_dense(?!\\w)"), .to = LIST("embed_vision.patch_dense")},
    {.from = LIST("vision_embedder\\.patch_ln2(?!\\w)"), .to = LIST("embed_vision.patch_ln2")},
    {.from = LIST("vision_embedder\\.pos_embedding(?!\\w)"), .to = LIST("embed_vision.pos_embedding")},
    {.from = LIST("vision_embedder\\.pos_norm(?!\\w)"), .to = LIST("embed_vision.pos_norm")},
    {.from = LIST("embed_vision\\.embedding_projection(?!\\w)"), .to = LIST("embed_vision.multimodal_embedder.embedding_projection")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Gemma4UnifiedForConditionalGeneration_scoped_rules[] = {
    {.rules = Gemma4UnifiedForConditionalGeneration_name_rule}, {0}};
static const struct family Gemma4UnifiedForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = Gemma4ForConditionalGeneration_layer_list, .names = Gemma4UnifiedForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Gemma4UnifiedModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = EmbeddingGemma2Model_layer_list, .names = Gemma4UnifiedForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Gemma4UnifiedAssistantForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key}, {0}};
static const struct family Gemma4UnifiedAssistantForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = Gemma4UnifiedAssistantForCausalLM_layer_list, .text_prefix = "model.", .text_section = "text_config"};
static const struct tie GitForCausalLM_tie[] = {
    {.copy = "output.weight", .source = "git.embeddings.word_embeddings.weight", .section = ""}, {0}};
static const struct layer_list GitForCausalLM_layer_list[] = {
    {.prefix = "git.encoder.layer.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "git.image_encoder.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family GitForCausalLM_family = {.base_prefix = "git", .embedding = "git.embeddings.word_embeddings.weight", .head = "output.weight", .ties = GitForCausalLM_tie, .layers = GitForCausalLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list GitModel_layer_list[] = {
    {.prefix = "encoder.layer.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "image_encoder.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family GitModel_family = {.base_prefix = "git", .embedding = "embeddings.word_embeddings.weight", .layers = GitModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family Glm46VForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Cosmos3OmniForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Glm46VModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Cosmos3OmniModel_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Glm4MoeLiteForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AXK1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family Glm4MoeLiteModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AXK1Model_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct experts Glm4vMoeForConditionalGeneration_experts[] = {
    {.name = "model.language_model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "model.language_model.layers.*.mlp.experts.down_proj"}, {0}};
static const struct name_rule Glm4vMoeForConditionalGeneration_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Glm4vMoeForConditionalGeneration_scoped_rules[] = {
    {.rules = Glm4vMoeForConditionalGeneration_name_rule}, {0}};
static const struct family Glm4vMoeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Cosmos3OmniForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Glm4vMoeForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct experts Glm4vMoeModel_experts[] = {
    {.name = "language_model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "language_model.layers.*.mlp.experts.down_proj"}, {0}};
static const struct family Glm4vMoeModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Cosmos3OmniModel_layer_list, .experts = Glm4vMoeModel_experts, .names = Glm4vMoeForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Glm4vMoeTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AfmoeModel_experts};
static const struct layer_key Glm5NextForConditionalGeneration_layer_key[] = {
    {.name = "indexer_types", .pattern = "[\"full\"]", .period = 1},
    {.name = "layer_types", .pattern = "[\"linear_attention\", \"linear_attention\", \"linear_attention\", \"indexed_attention\"]", .period = 4},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list Glm5NextForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Glm5NextForConditionalGeneration_layer_key},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct name_rule Glm5NextForConditionalGeneration_name_rule[] = {
    {.from = LIST("self_attn\\.f_a_proj\\."), .to = LIST("self_attn.forget_gate.f_a_proj.")},
    {.from = LIST("self_attn\\.f_b_proj\\."), .to = LIST("self_attn.forget_gate.f_b_proj.")},
    {.from = LIST("self_attn\\.dt_bias(?!\\w)"), .to = LIST("self_attn.forget_gate.dt_bias")},
    {.from = LIST("self_attn\\.A_log(?!\\w)"), .to = LIST("self_attn.forget_gate.A_log")},
    {.from = LIST("hc_attn_fn(?!\\w)"), .to = LIST("attn_hc.fn")},
    {.from = LIST("hc_attn_base(?!\\w)"), .to = LIST("attn_hc.base")},
    {.from = LIST("hc_attn_scale(?!\\w)"), .to = LIST("attn_hc.scale")},
    {.from = LIST("hc_ffn_fn(?!\\w)"), .to = LIST("ffn_hc.fn")},
    {.from = LIST("hc_ffn_base(?!\\w)"), .to = LIST("ffn_hc.base")},
    {.from = LIST("hc_ffn_scale(?!\\w)"), .to = LIST("ffn_hc.scale")},
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("self_attn.q_conv1d.weight(?!\\w)", "self_attn.k_conv1d.weight(?!\\w)", "self_attn.v_conv1d.weight(?!\\w)"), .to = LIST("self_attn.conv1d.weight"), .conversion = CONVERT_JOIN}, {0}};
static const struct scoped_rules Glm5NextForConditionalGeneration_scoped_rules[] = {
    {.rules = Glm5NextForConditionalGeneration_name_rule},
    {.rules = Glm5NextForConditionalGeneration_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Glm5NextForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Glm5NextForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Glm5NextForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Glm5NextModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Glm5NextForConditionalGeneration_layer_key},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Glm5NextModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Glm5NextModel_layer_list, .experts = Glm4vMoeModel_experts, .names = Glm5NextForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Glm5NextTextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Glm5NextForConditionalGeneration_layer_key}, {0}};
static const struct scoped_rules Glm5NextTextModel_scoped_rules[] = {
    {.rules = Glm5NextForConditionalGeneration_name_rule}, {0}};
static const struct family Glm5NextTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Glm5NextTextModel_layer_list, .experts = AfmoeModel_experts, .names = Glm5NextTextModel_scoped_rules};
static const struct family GlmImageVQVAE_family = {.base_prefix = "model"};
static const struct layer_key GlmMoeDsaForCausalLM_layer_key[] = {
    {.name = "indexer_types", .pattern = "[\"full\"]", .period = 1},
    {.name = "layer_types", .pattern = "[\"indexed_attention\"]", .period = 1},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list GlmMoeDsaForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = GlmMoeDsaForCausalLM_layer_key}, {0}};
static const struct family GlmMoeDsaForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = GlmMoeDsaForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list GlmMoeDsaModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = GlmMoeDsaForCausalLM_layer_key}, {0}};
static const struct family GlmMoeDsaModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = GlmMoeDsaModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list GlmAsrForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family GlmAsrForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = GlmAsrForConditionalGeneration_layer_list, .names = AudioFlamingo3ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list GlmAsrModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family GlmAsrModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = GlmAsrModel_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list GLPNModel_layer_list[] = {
    {.prefix = "encoder.patch_embeddings.", .section = "", .count = "num_encoder_blocks"},
    {.prefix = "encoder.block.", .section = "", .count = "num_encoder_blocks"},
    {.prefix = "encoder.layer_norm.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct family GLPNModel_family = {.base_prefix = "glpn", .layers = GLPNModel_layer_list};
static const struct layer_list GotOcr2ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules GotOcr2ForConditionalGeneration_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family GotOcr2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = GotOcr2ForConditionalGeneration_layer_list, .names = GotOcr2ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list GotOcr2Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family GotOcr2Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = GotOcr2Model_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie GPT2LMHeadModel_tie[] = {
    {.copy = "lm_head.weight", .source = "transformer.wte.weight", .section = "", .by_default = true}, {0}};
static const struct family GPT2LMHeadModel_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .head = "lm_head.weight", .ties = GPT2LMHeadModel_tie, .layers = BloomForCausalLM_layer_list, .transposed = LIST("transformer.h.*.attn.c_attn.weight", "transformer.h.*.attn.c_proj.weight", "transformer.h.*.crossattention.c_attn.weight", "transformer.h.*.crossattention.c_proj.weight", "transformer.h.*.crossattention.q_attn.weight", "transformer.h.*.mlp.c_fc.weight", "transformer.h.*.mlp.c_proj.weight")};
static const struct family GPT2Model_family = {.base_prefix = "transformer", .embedding = "wte.weight", .layers = BloomModel_layer_list, .transposed = LIST("h.*.attn.c_attn.weight", "h.*.attn.c_proj.weight", "h.*.crossattention.c_attn.weight", "h.*.crossattention.c_proj.weight", "h.*.crossattention.q_attn.weight", "h.*.mlp.c_fc.weight", "h.*.mlp.c_proj.weight")};
static const struct family GPT2ForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "score.weight", .layers = BloomForCausalLM_layer_list, .transposed = LIST("transformer.h.*.attn.c_attn.weight", "transformer.h.*.attn.c_proj.weight", "transformer.h.*.crossattention.c_attn.weight", "transformer.h.*.crossattention.c_proj.weight", "transformer.h.*.crossattention.q_attn.weight", "transformer.h.*.mlp.c_fc.weight", "transformer.h.*.mlp.c_proj.weight")};
static const struct family GPT2ForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "classifier.weight", .layers = BloomForCausalLM_layer_list, .transposed = LIST("transformer.h.*.attn.c_attn.weight", "transformer.h.*.attn.c_proj.weight", "transformer.h.*.crossattention.c_attn.weight", "transformer.h.*.crossattention.c_proj.weight", "transformer.h.*.crossattention.q_attn.weight", "transformer.h.*.mlp.c_fc.weight", "transformer.h.*.mlp.c_proj.weight")};
static const struct family GPT2ForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .layers = BloomForCausalLM_layer_list, .transposed = LIST("transformer.h.*.attn.c_attn.weight", "transformer.h.*.attn.c_proj.weight", "transformer.h.*.crossattention.c_attn.weight", "transformer.h.*.crossattention.c_proj.weight", "transformer.h.*.crossattention.q_attn.weight", "transformer.h.*.mlp.c_fc.weight", "transformer.h.*.mlp.c_proj.weight")};
static const struct family GPTBigCodeForCausalLM_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .head = "lm_head.weight", .ties = GPT2LMHeadModel_tie, .layers = BloomForCausalLM_layer_list};
static const struct family GPTBigCodeForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "score.weight", .layers = BloomForCausalLM_layer_list};
static const struct family GPTBigCodeForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "classifier.weight", .layers = BloomForCausalLM_layer_list};
static const struct layer_key GPTNeoForCausalLM_layer_key[] = {
    {.name = "attention_layers", .pattern = "[\"global\", \"local\"]", .period = 2}, {0}};
static const struct layer_list GPTNeoForCausalLM_layer_list[] = {
    {.prefix = "transformer.h.", .section = "", .count = "num_layers", .by_layer = GPTNeoForCausalLM_layer_key}, {0}};
static const struct family GPTNeoForCausalLM_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .head = "lm_head.weight", .ties = GPT2LMHeadModel_tie, .layers = GPTNeoForCausalLM_layer_list};
static const struct layer_list GPTNeoModel_layer_list[] = {
    {.prefix = "h.", .section = "", .count = "num_layers", .by_layer = GPTNeoForCausalLM_layer_key}, {0}};
static const struct family GPTNeoModel_family = {.base_prefix = "transformer", .embedding = "wte.weight", .layers = GPTNeoModel_layer_list};
static const struct family GPTNeoForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "score.weight", .layers = GPTNeoForCausalLM_layer_list};
static const struct family GPTNeoForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "classifier.weight", .layers = GPTNeoForCausalLM_layer_list};
static const struct family GPTNeoForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .layers = GPTNeoForCausalLM_layer_list};
static const struct tie GPTNeoXForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "gpt_neox.embed_in.weight", .section = "", .stored = "embed_out.weight"}, {0}};
static const struct layer_list GPTNeoXForCausalLM_layer_list[] = {
    {.prefix = "gpt_neox.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule GPTNeoXForCausalLM_name_rule[] = {
    {.from = LIST("^embed_out\\."), .to = LIST("lm_head.")}, {0}};
static const struct scoped_rules GPTNeoXForCausalLM_scoped_rules[] = {
    {.rules = GPTNeoXForCausalLM_name_rule}, {0}};
static const struct family GPTNeoXForCausalLM_family = {.base_prefix = "gpt_neox", .embedding = "gpt_neox.embed_in.weight", .head = "lm_head.weight", .ties = GPTNeoXForCausalLM_tie, .layers = GPTNeoXForCausalLM_layer_list, .names = GPTNeoXForCausalLM_scoped_rules};
static const struct family GPTNeoXModel_family = {.base_prefix = "gpt_neox", .embedding = "embed_in.weight", .layers = ApertusModel_layer_list};
static const struct family GPTNeoXForSequenceClassification_family = {.base_prefix = "gpt_neox", .embedding = "gpt_neox.embed_in.weight", .classifier = "score.weight", .layers = GPTNeoXForCausalLM_layer_list};
static const struct family GPTNeoXForTokenClassification_family = {.base_prefix = "gpt_neox", .embedding = "gpt_neox.embed_in.weight", .classifier = "classifier.weight", .layers = GPTNeoXForCausalLM_layer_list};
static const struct family GPTNeoXForQuestionAnswering_family = {.base_prefix = "gpt_neox", .embedding = "gpt_neox.embed_in.weight", .layers = GPTNeoXForCausalLM_layer_list};
static const struct tie GPTNeoXJapaneseForCausalLM_tie[] = {
    {.copy = "embed_out.weight", .source = "gpt_neox_japanese.embed_in.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list GPTNeoXJapaneseForCausalLM_layer_list[] = {
    {.prefix = "gpt_neox_japanese.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family GPTNeoXJapaneseForCausalLM_family = {.base_prefix = "gpt_neox_japanese", .embedding = "gpt_neox_japanese.embed_in.weight", .head = "embed_out.weight", .ties = GPTNeoXJapaneseForCausalLM_tie, .layers = GPTNeoXJapaneseForCausalLM_layer_list};
static const struct family GPTNeoXJapaneseModel_family = {.base_prefix = "gpt_neox_japanese", .embedding = "embed_in.weight", .layers = ApertusModel_layer_list};
static const struct family GptOssForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Gemma2ForCausalLM_layer_list, .experts = AriaTextForCausalLM_experts};
static const struct family GptOssModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Gemma2Model_layer_list, .experts = AriaTextModel_experts};
static const struct family GptOssForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = Gemma2ForCausalLM_layer_list, .experts = AriaTextForCausalLM_experts};
static const struct family GPTJForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .layers = BloomForCausalLM_layer_list};
static const struct name_rule GradiumPhononTTSModel_name_rule[] = {
    {.from = LIST("^flow_lm\\.condition_provider\\.conditioners\\.transcript_in_segment\\.embed\\."), .to = LIST("model.embed_tokens.")},
    {.from = LIST("^flow_lm\\.condition_provider\\.conditioners\\.speaker_wavs\\.output_proj\\."), .to = LIST("model.audio_prompt_proj.")},
    {.from = LIST("^flow_lm\\.condition_provider\\.conditioners\\.num_speakers\\.embed\\."), .to = LIST("model.num_speakers_embed.")},
    {.from = LIST("^flow_lm\\.condition_provider\\.conditioners\\.num_speakers\\.output_proj\\."), .to = LIST("model.num_speakers_proj.")},
    {.from = LIST("^flow_lm\\.condition_provider\\.conditioners\\.duration_delta\\.output_proj\\."), .to = LIST("model.duration_delta_proj.")},
    {.from = LIST("^flow_lm\\.input_linear\\."), .to = LIST("model.audio_latent_proj.")},
    {.from = LIST("^flow_lm\\.bos_emb(?!\\w)"), .to = LIST("model.bos_latent")},
    {.from = LIST("^flow_lm\\.emb_mean(?!\\w)"), .to = LIST("latent_mean")},
    {.from = LIST("^flow_lm\\.emb_std(?!\\w)"), .to = LIST("latent_std")},
    {.from = LIST("^flow_lm\\.out_norm\\."), .to = LIST("model.norm.")},
    {.from = LIST("^flow_lm\\.out_eos\\."), .to = LIST("eos_head.")},
    {.from = LIST("^flow_lm\\.transformer\\.layers\\.(\\d+)\\.self_attn\\.in_proj\\."), .to = LIST("model.layers.\\1.self_attn.in_proj.")},
    {.from = LIST("^flow_lm\\.transformer\\.layers\\.(\\d+)\\.self_attn\\.out_proj\\."), .to = LIST("model.layers.\\1.self_attn.o_proj.")},
    {.from = LIST("^flow_lm\\.transformer\\.layers\\.(\\d+)\\.linear1\\."), .to = LIST("model.layers.\\1.mlp.fc1.")},
    {.from = LIST("^flow_lm\\.transformer\\.layers\\.(\\d+)\\.linear2\\."), .to = LIST("model.layers.\\1.mlp.fc2.")},
    {.from = LIST("^flow_lm\\.transformer\\.layers\\.(\\d+)\\.norm1\\."), .to = LIST("model.layers.\\1.input_layernorm.")},
    {.from = LIST("^flow_lm\\.transformer\\.layers\\.(\\d+)\\.norm2\\."), .to = LIST("model.layers.\\1.post_attention_layernorm.")},
    {.from = LIST("^flow_lm\\.flow_net\\.time_embed\\.(\\d+)\\.freqs(?!\\w)"), .to = LIST("flow_head.timestep_embeddings.\\1.freqs")},
    {.from = LIST("^flow_lm\\.flow_net\\.time_embed\\.(\\d+)\\.mlp\\.0\\."), .to = LIST("flow_head.timestep_embeddings.\\1.fc1.")},
    {.from = LIST("^flow_lm\\.flow_net\\.time_embed\\.(\\d+)\\.mlp\\.2\\."), .to = LIST("flow_head.timestep_embeddings.\\1.fc2.")},
    {.from = LIST("^flow_lm\\.flow_net\\.time_embed\\.(\\d+)\\.mlp\\.3\\.alpha(?!\\w)"), .to = LIST("flow_head.timestep_embeddings.\\1.norm.weight")},
    {.from = LIST("^flow_lm\\.flow_net\\.cond_embed\\."), .to = LIST("flow_head.cond_proj.")},
    {.from = LIST("^flow_lm\\.flow_net\\.input_proj\\."), .to = LIST("flow_head.input_proj.")},
    {.from = LIST("^flow_lm\\.flow_net\\.res_blocks\\.(\\d+)\\.in_ln\\."), .to = LIST("flow_head.layers.\\1.norm.")},
    {.from = LIST("^flow_lm\\.flow_net\\.res_blocks\\.(\\d+)\\.mlp\\.0\\."), .to = LIST("flow_head.layers.\\1.fc1.")},
    {.from = LIST("^flow_lm\\.flow_net\\.res_blocks\\.(\\d+)\\.mlp\\.2\\."), .to = LIST("flow_head.layers.\\1.fc2.")},
    {.from = LIST("^flow_lm\\.flow_net\\.res_blocks\\.(\\d+)\\.adaLN_modulation\\.1\\."), .to = LIST("flow_head.layers.\\1.adaln_proj.")},
    {.from = LIST("^flow_lm\\.flow_net\\.final_layer\\.linear\\."), .to = LIST("flow_head.final_layer.proj.")},
    {.from = LIST("^flow_lm\\.flow_net\\.final_layer\\.adaLN_modulation\\.1\\."), .to = LIST("flow_head.final_layer.adaln_proj.")},
    {.from = LIST("self_attn\\.in_proj\\.weight(?!\\w)"), .to = LIST("self_attn.q_proj.weight", "self_attn.k_proj.weight", "self_attn.v_proj.weight"), .conversion = CONVERT_OTHER}, {0}};
static const struct scoped_rules GradiumPhononTTSModel_scoped_rules[] = {
    {.rules = GradiumPhononTTSModel_name_rule}, {0}};
static const struct family GradiumPhononTTSModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .names = GradiumPhononTTSModel_scoped_rules};
static const struct tie GraniteDoclingForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.text_model.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list GraniteDoclingForConditionalGeneration_layer_list[] = {
    {.prefix = "model.text_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family GraniteDoclingForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.text_model.embed_tokens.weight", .head = "lm_head.weight", .ties = GraniteDoclingForConditionalGeneration_tie, .layers = GraniteDoclingForConditionalGeneration_layer_list, .text_prefix = "model.text_model.", .text_section = "text_config"};
static const struct layer_list GraniteDoclingModel_layer_list[] = {
    {.prefix = "text_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family GraniteDoclingModel_family = {.base_prefix = "model", .embedding = "text_model.embed_tokens.weight", .layers = GraniteDoclingModel_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list GraniteSpeechForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.encoder.layers.", .section = "encoder_config", .count = "num_layers"},
    {.prefix = "model.projector.qformer.encoder.layer.", .section = "projector_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule GraniteSpeechForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^encoder(?!\\w)"), .to = LIST("model.encoder")},
    {.from = LIST("^projector(?!\\w)"), .to = LIST("model.projector")}, {0}};
static const struct name_rule GraniteSpeechForConditionalGeneration_name_rule_[] = {
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules GraniteSpeechForConditionalGeneration_scoped_rules[] = {
    {.rules = GraniteSpeechForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = GraniteSpeechForConditionalGeneration_name_rule_}, {0}};
static const struct family GraniteSpeechForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = GraniteSpeechForConditionalGeneration_layer_list, .names = GraniteSpeechForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list GraniteSpeechModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "encoder.layers.", .section = "encoder_config", .count = "num_layers"},
    {.prefix = "projector.qformer.encoder.layer.", .section = "projector_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule GraniteSpeechModel_name_rule[] = {
    {.from = LIST("^language_model.model(?!\\w)"), .to = LIST("language_model")},
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules GraniteSpeechModel_scoped_rules[] = {
    {.rules = GraniteSpeechModel_name_rule}, {0}};
static const struct family GraniteSpeechModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = GraniteSpeechModel_layer_list, .names = GraniteSpeechModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie GraniteSpeech5ForCTC_tie[] = {
    {.copy = "ctc_head.weight", .source = "encoder.out.weight", .section = "", .by_default = true},
    {.copy = "ctc_head.bias", .source = "encoder.out.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list GraniteSpeech5ForCTC_layer_list[] = {
    {.prefix = "encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family GraniteSpeech5ForCTC_family = {.base_prefix = "model", .ties = GraniteSpeech5ForCTC_tie, .layers = GraniteSpeech5ForCTC_layer_list};
static const struct layer_key GraniteSWAForCausalLM_layer_key[] = {
    {.name = "layer_rope_theta", .pattern = "[10000.0]", .period = 1},
    {.name = "layer_types", .pattern = "[\"full_attention\", \"sliding_attention\", \"sliding_attention\", \"sliding_attention\"]", .period = 4}, {0}};
static const struct layer_list GraniteSWAForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = GraniteSWAForCausalLM_layer_key}, {0}};
static const struct family GraniteSWAForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = GraniteSWAForCausalLM_layer_list};
static const struct layer_list GraniteSWAModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = GraniteSWAForCausalLM_layer_key}, {0}};
static const struct family GraniteSWAModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = GraniteSWAModel_layer_list};
static const struct experts GraniteMoeForCausalLM_experts[] = {
    {.name = "model.layers.*.block_sparse_moe.experts.gate_up_proj"},
    {.name = "model.layers.*.block_sparse_moe.experts.down_proj"}, {0}};
static const struct name_rule GraniteMoeForCausalLM_name_rule[] = {
    {.from = LIST("block_sparse_moe\\.input_linear\\.weight(?!\\w)"), .to = LIST("block_sparse_moe.experts.gate_up_proj")},
    {.from = LIST("block_sparse_moe\\.output_linear\\.weight(?!\\w)"), .to = LIST("block_sparse_moe.experts.down_proj")},
    {.from = LIST("block_sparse_moe\\.router\\.layer\\.weight(?!\\w)"), .to = LIST("block_sparse_moe.router.weight")}, {0}};
static const struct scoped_rules GraniteMoeForCausalLM_scoped_rules[] = {
    {.rules = GraniteMoeForCausalLM_name_rule}, {0}};
static const struct family GraniteMoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = GraniteMoeForCausalLM_experts, .names = GraniteMoeForCausalLM_scoped_rules};
static const struct experts GraniteMoeModel_experts[] = {
    {.name = "layers.*.block_sparse_moe.experts.gate_up_proj"},
    {.name = "layers.*.block_sparse_moe.experts.down_proj"}, {0}};
static const struct family GraniteMoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = GraniteMoeModel_experts, .names = GraniteMoeForCausalLM_scoped_rules};
static const struct family GraniteMoeSWAForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = GraniteSWAForCausalLM_layer_list, .experts = GraniteMoeForCausalLM_experts};
static const struct family GraniteMoeSWAModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = GraniteSWAModel_layer_list, .experts = GraniteMoeModel_experts};
static const struct layer_key GraniteMoeHybridForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"linear_attention\"]", .period = 1}, {0}};
static const struct layer_list GraniteMoeHybridForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = GraniteMoeHybridForCausalLM_layer_key}, {0}};
static const struct family GraniteMoeHybridForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = GraniteMoeHybridForCausalLM_layer_list, .experts = GraniteMoeForCausalLM_experts, .names = GraniteMoeForCausalLM_scoped_rules};
static const struct layer_list GraniteMoeHybridModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = GraniteMoeHybridForCausalLM_layer_key}, {0}};
static const struct family GraniteMoeHybridModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = GraniteMoeHybridModel_layer_list, .experts = GraniteMoeModel_experts, .names = GraniteMoeForCausalLM_scoped_rules};
static const struct layer_list GroundingDinoModel_layer_list[] = {
    {.prefix = "text_backbone.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct name_rule GroundingDinoModel_name_rule[] = {
    {.from = LIST("^encoder\\."), .to = LIST("swin.encoder.")},
    {.from = LIST("^embeddings\\."), .to = LIST("swin.embeddings.")}, {0}};
static const struct name_rule GroundingDinoModel_name_rule_[] = {
    {.from = LIST("attention.self.query(?!\\w)"), .to = LIST("attention.q_proj")},
    {.from = LIST("attention.self.key(?!\\w)"), .to = LIST("attention.k_proj")},
    {.from = LIST("attention.self.value(?!\\w)"), .to = LIST("attention.v_proj")},
    {.from = LIST("attention.self.relative_position_bias_table(?!\\w)"), .to = LIST("attention.relative_position_bias.relative_position_bias_table")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("intermediate.dense(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("output.dense(?!\\w)"), .to = LIST("mlp.fc2")}, {0}};
static const struct scoped_rules GroundingDinoModel_scoped_rules[] = {
    {.rules = GroundingDinoModel_name_rule, .scope = "backbone.conv_encoder.model."},
    {.rules = GroundingDinoModel_name_rule_, .scope = "backbone.conv_encoder.model.swin."},
    {.rules = AlbertForMaskedLM_name_rule}, {0}};
static const struct family GroundingDinoModel_family = {.base_prefix = "model", .layers = GroundingDinoModel_layer_list, .names = GroundingDinoModel_scoped_rules, .text_prefix = "text_backbone.", .text_section = "text_config"};
static const struct layer_list GroupViTModel_layer_list[] = {
    {.prefix = "text_model.encoder.layers.", .section = "text_config", .count = "num_hidden_layers"}, {0}};
static const struct family GroupViTModel_family = {.base_prefix = "groupvit", .layers = GroupViTModel_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct tie GteForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "gte.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list GteForMaskedLM_layer_list[] = {
    {.prefix = "gte.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule GteForMaskedLM_name_rule[] = {
    {.from = LIST("^new\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("encoder.layer(?!\\w)"), .to = LIST("layers")},
    {.from = LIST("attention.o_proj(?!\\w)"), .to = LIST("self_attn.o_proj")},
    {.from = LIST("attn_ln(?!\\w)"), .to = LIST("post_attention_layernorm")},
    {.from = LIST("mlp_ln(?!\\w)"), .to = LIST("post_mlp_layernorm")},
    {.from = LIST("lm_head.norm(?!\\w)"), .to = LIST("lm_head.layer_norm")},
    {.from = LIST("attention.qkv_proj(?!\\w)"), .to = LIST("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), .conversion = CONVERT_CHUNK},
    {.from = LIST("mlp.up_gate_proj(?!\\w)"), .to = LIST("mlp.up_proj", "mlp.gate_proj"), .conversion = CONVERT_CHUNK},
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")}, {0}};
static const struct scoped_rules GteForMaskedLM_scoped_rules[] = {
    {.rules = GteForMaskedLM_name_rule}, {0}};
static const struct family GteForMaskedLM_family = {.base_prefix = "gte", .embedding = "gte.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = GteForMaskedLM_tie, .layers = GteForMaskedLM_layer_list, .names = GteForMaskedLM_scoped_rules};
static const struct family GteModel_family = {.base_prefix = "gte", .embedding = "embeddings.word_embeddings.weight", .layers = ApertusModel_layer_list, .names = GteForMaskedLM_scoped_rules};
static const struct family GteForSequenceClassification_family = {.base_prefix = "gte", .embedding = "gte.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = GteForMaskedLM_layer_list, .names = GteForMaskedLM_scoped_rules};
static const struct family HGNetV2ForImageClassification_family = {.base_prefix = "hgnetv2", .classifier = "fc.weight"};
static const struct family HGNetV2Backbone_family = {.base_prefix = "hgnetv2"};
static const struct family HieraForImageClassification_family = {.base_prefix = "hiera", .classifier = "classifier.weight"};
static const struct family HieraModel_family = {.base_prefix = "hiera"};
static const struct family HiggsAudioV2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .layers = ApertusForCausalLM_layer_list};
static const struct name_rule HrmTextForCausalLM_name_rule[] = {
    {.from = LIST("mlp.gate_up_proj.weight(?!\\w)"), .to = LIST("mlp.gate_proj.weight", "mlp.up_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("attn.gqkv_proj.weight(?!\\w)"), .to = LIST("self_attn.gate_proj.weight", "self_attn.q_proj.weight", "self_attn.k_proj.weight", "self_attn.v_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("\\.attn\\.o_proj\\."), .to = LIST(".self_attn.o_proj.")}, {0}};
static const struct scoped_rules HrmTextForCausalLM_scoped_rules[] = {
    {.rules = HrmTextForCausalLM_name_rule}, {0}};
static const struct family HrmTextForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .names = HrmTextForCausalLM_scoped_rules};
static const struct family HrmTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .names = HrmTextForCausalLM_scoped_rules};
static const struct layer_list HubertForCTC_layer_list[] = {
    {.prefix = "hubert.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "hubert.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family HubertForCTC_family = {.base_prefix = "hubert", .layers = HubertForCTC_layer_list, .names = BarkModel_scoped_rules};
static const struct family HubertForSequenceClassification_family = {.base_prefix = "hubert", .classifier = "classifier.weight", .layers = HubertForCTC_layer_list, .names = BarkModel_scoped_rules};
static const struct family HubertModel_family = {.base_prefix = "hubert", .layers = Data2VecAudioModel_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list HunYuanVLForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule HunYuanVLForConditionalGeneration_name_rule[] = {
    {.from = LIST("mlp.dense_h_to_4h(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("mlp.dense_4h_to_h(?!\\w)"), .to = LIST("mlp.fc2")},
    {.from = LIST("^vit\\.layers\\.(\\d+)\\.input_layernorm\\."), .to = LIST("vit.layers.\\1.layer_norm1.")},
    {.from = LIST("^vit\\.layers\\.(\\d+)\\.post_attention_layernorm\\."), .to = LIST("vit.layers.\\1.layer_norm2.")},
    {.from = LIST("perceive\\.proj\\.0\\."), .to = LIST("perceive.proj_conv.")},
    {.from = LIST("perceive\\.proj\\.2\\."), .to = LIST("perceive.proj_out.")},
    {.from = LIST("perceive\\."), .to = LIST("patch_merger.")},
    {.from = LIST("^model(?!\\.(language_model|vit|vision_tower))"), .to = LIST("model.language_model")},
    {.from = LIST("^model\\.vit(?!\\w)"), .to = LIST("model.vision_tower")},
    {.from = LIST("^vit(?!\\w)"), .to = LIST("model.vision_tower")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules HunYuanVLForConditionalGeneration_scoped_rules[] = {
    {.rules = HunYuanVLForConditionalGeneration_name_rule}, {0}};
static const struct family HunYuanVLForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = HunYuanVLForConditionalGeneration_layer_list, .names = HunYuanVLForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list HunYuanVLModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family HunYuanVLModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = HunYuanVLModel_layer_list, .names = HunYuanVLForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct name_rule HYV3ForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp\\.router\\.gate\\.weight(?!\\w)"), .to = LIST("mlp.gate.weight")},
    {.from = LIST("mlp\\.expert_bias(?!\\w)"), .to = LIST("mlp.e_score_correction_bias")},
    {.from = LIST("mlp\\.shared_mlp\\."), .to = LIST("mlp.shared_experts.")}, {0}};
static const struct scoped_rules HYV3ForCausalLM_scoped_rules[] = {
    {.rules = HYV3ForCausalLM_name_rule}, {0}};
static const struct family HYV3ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AXK1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = HYV3ForCausalLM_scoped_rules};
static const struct family HYV3Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AXK1Model_layer_list, .experts = AfmoeModel_experts, .names = HYV3ForCausalLM_scoped_rules};
static const struct layer_key HYV4ForCausalLM_layer_key[] = {
    {.name = "indexer_types"},
    {.name = "layer_types", .pattern = "[\"indexed_attention\"]", .period = 1},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list HYV4ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = HYV4ForCausalLM_layer_key}, {0}};
static const struct name_rule HYV4ForCausalLM_name_rule[] = {
    {.from = LIST("\\.hc_pre\\.hc_"), .to = LIST(".hc_")},
    {.from = LIST("\\.learnable_sink_param(?!\\w)"), .to = LIST(".sinks")},
    {.from = LIST("\\.linear_gate(?!\\w)"), .to = LIST(".gate_proj")},
    {.from = LIST("\\.hc_attn_layer\\.hc_fn(?!\\w)"), .to = LIST(".attn_hc.fn")},
    {.from = LIST("\\.hc_attn_layer\\.hc_base(?!\\w)"), .to = LIST(".attn_hc.base")},
    {.from = LIST("\\.hc_attn_layer\\.hc_scale(?!\\w)"), .to = LIST(".attn_hc.scale")},
    {.from = LIST("\\.hc_mlp_layer\\.hc_fn(?!\\w)"), .to = LIST(".ffn_hc.fn")},
    {.from = LIST("\\.hc_mlp_layer\\.hc_base(?!\\w)"), .to = LIST(".ffn_hc.base")},
    {.from = LIST("\\.hc_mlp_layer\\.hc_scale(?!\\w)"), .to = LIST(".ffn_hc.scale")},
    {.from = LIST("\\.hc_head_fn(?!\\w)"), .to = LIST(".hc_fn")},
    {.from = LIST("\\.hc_head_base(?!\\w)"), .to = LIST(".hc_base")},
    {.from = LIST("\\.hc_head_scale(?!\\w)"), .to = LIST(".hc_scale")}, {0}};
static const struct scoped_rules HYV4ForCausalLM_scoped_rules[] = {
    {.rules = HYV4ForCausalLM_name_rule}, {0}};
static const struct family HYV4ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = HYV4ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = HYV4ForCausalLM_scoped_rules};
static const struct layer_list HYV4Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = HYV4ForCausalLM_layer_key}, {0}};
static const struct family HYV4Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = HYV4Model_layer_list, .experts = AfmoeModel_experts, .names = HYV4ForCausalLM_scoped_rules};
static const struct layer_list HYV4VLForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = HYV4ForCausalLM_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule HYV4VLForConditionalGeneration_name_rule[] = {
    {.from = LIST("mlp.dense_h_to_4h(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("mlp.dense_4h_to_h(?!\\w)"), .to = LIST("mlp.fc2")},
    {.from = LIST("^vit\\.layers\\.(\\d+)\\.input_layernorm\\."), .to = LIST("vit.layers.\\1.layer_norm1.")},
    {.from = LIST("^vit\\.layers\\.(\\d+)\\.post_attention_layernorm\\."), .to = LIST("vit.layers.\\1.layer_norm2.")},
    {.from = LIST("(perceive|patch_merger)\\.norm\\."), .to = LIST("\\1.before_rms.")},
    {.from = LIST("perceive\\.proj\\.0\\."), .to = LIST("perceive.proj_conv.")},
    {.from = LIST("perceive\\.proj\\.2\\."), .to = LIST("perceive.proj_out.")},
    {.from = LIST("perceive\\."), .to = LIST("patch_merger.")},
    {.from = LIST("^model(?!\\.(language_model|vit|vision_tower))"), .to = LIST("model.language_model")},
    {.from = LIST("^vit(?!\\w)"), .to = LIST("model.vision_tower")}, {0}};
static const struct scoped_rules HYV4VLForConditionalGeneration_scoped_rules[] = {
    {.rules = HYV4VLForConditionalGeneration_name_rule},
    {.rules = HYV4ForCausalLM_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family HYV4VLForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = HYV4VLForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = HYV4VLForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list HYV4VLModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = HYV4ForCausalLM_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family HYV4VLModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = HYV4VLModel_layer_list, .experts = Glm4vMoeModel_experts, .names = HYV4VLForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie HyperCLOVAXVisionV2ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.embed_tokens.weight", .section = "", .by_default = true, .stored = "model.language_model.lm_head.weight"}, {0}};
static const struct layer_list HyperCLOVAXVisionV2ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct name_rule HyperCLOVAXVisionV2ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^model.language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^model.vision_projector(?!\\w)"), .to = LIST("model.projector")},
    {.from = LIST("^model.language_model\\.model\\.(.+)"), .to = LIST("model.language_model.\\1")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules HyperCLOVAXVisionV2ForConditionalGeneration_scoped_rules[] = {
    {.rules = HyperCLOVAXVisionV2ForConditionalGeneration_name_rule}, {0}};
static const struct family HyperCLOVAXVisionV2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = HyperCLOVAXVisionV2ForConditionalGeneration_tie, .layers = HyperCLOVAXVisionV2ForConditionalGeneration_layer_list, .names = HyperCLOVAXVisionV2ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list HyperCLOVAXVisionV2Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family HyperCLOVAXVisionV2Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = HyperCLOVAXVisionV2Model_layer_list, .names = HyperCLOVAXVisionV2ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie IBertForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "ibert.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.decoder.bias", .source = "lm_head.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list IBertForMaskedLM_layer_list[] = {
    {.prefix = "ibert.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family IBertForMaskedLM_family = {.base_prefix = "ibert", .embedding = "ibert.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = IBertForMaskedLM_tie, .layers = IBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family IBertModel_family = {.base_prefix = "ibert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family IBertForSequenceClassification_family = {.base_prefix = "ibert", .embedding = "ibert.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = IBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family IBertForTokenClassification_family = {.base_prefix = "ibert", .embedding = "ibert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = IBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family IBertForQuestionAnswering_family = {.base_prefix = "ibert", .embedding = "ibert.embeddings.word_embeddings.weight", .layers = IBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list IdeficsForVisionText2Text_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "model.gated_cross_attn_layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family IdeficsForVisionText2Text_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = IdeficsForVisionText2Text_layer_list};
static const struct layer_list IdeficsModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "gated_cross_attn_layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family IdeficsModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = IdeficsModel_layer_list};
static const struct tie Idefics2ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.text_model.embed_tokens.weight", .section = ""}, {0}};
static const struct family Idefics2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.text_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Idefics2ForConditionalGeneration_tie, .layers = GraniteDoclingForConditionalGeneration_layer_list, .text_prefix = "model.text_model.", .text_section = "text_config"};
static const struct layer_list IJepaForImageClassification_layer_list[] = {
    {.prefix = "ijepa.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family IJepaForImageClassification_family = {.base_prefix = "ijepa", .classifier = "classifier.weight", .layers = IJepaForImageClassification_layer_list, .names = ASTForAudioClassification_scoped_rules};
static const struct family IJepaModel_family = {.base_prefix = "ijepa", .layers = ApertusModel_layer_list, .names = ASTModel_scoped_rules};
static const struct layer_key Inkling2ForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"hybrid_sliding\", \"hybrid_sliding\", \"hybrid_sliding\", \"hybrid_sliding\", \"hybrid_sliding\", \"hybrid\"]", .period = 6}, {0}};
static const struct layer_list Inkling2ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Inkling2ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Inkling2ForConditionalGeneration_name_rule[] = {
    {.from = LIST("model\\.llm\\.unembed\\."), .to = LIST("lm_head.")},
    {.from = LIST("lm_head\\.weight(?!\\w)"), .to = LIST("lm_head.weight"), .conversion = CONVERT_OTHER},
    {.from = LIST("model\\.llm\\."), .to = LIST("model.language_model.")},
    {.from = LIST("model\\.visual\\."), .to = LIST("model.vision_tower.")},
    {.from = LIST("vision_tower\\.backbone\\.embeddings\\."), .to = LIST("vision_tower.embeddings.")},
    {.from = LIST("vision_tower\\.embeddings\\.position_embedding(?!\\w)"), .to = LIST("vision_tower.embeddings.position_embedding.weight")},
    {.from = LIST("vision_tower\\.backbone\\.ln_pre\\."), .to = LIST("vision_tower.pre_layernorm.")},
    {.from = LIST("vision_tower\\.backbone\\.layers\\."), .to = LIST("vision_tower.layers.")},
    {.from = LIST("vision_tower\\.proj_in\\."), .to = LIST("vision_tower.merger.linear_1.")},
    {.from = LIST("vision_tower\\.proj_out\\."), .to = LIST("vision_tower.merger.linear_2.")},
    {.from = LIST("(vision_tower\\.layers\\.\\d+)\\.ln_1\\."), .to = LIST("\\1.layernorm_before.")},
    {.from = LIST("(vision_tower\\.layers\\.\\d+)\\.ln_2\\."), .to = LIST("\\1.layernorm_after.")},
    {.from = LIST("(vision_tower\\.layers\\.\\d+)\\.mlp\\.c_fc\\."), .to = LIST("\\1.mlp.fc1.")},
    {.from = LIST("(vision_tower\\.layers\\.\\d+)\\.mlp\\.c_proj\\."), .to = LIST("\\1.mlp.fc2.")},
    {.from = LIST("(vision_tower\\.layers\\.\\d+)\\.ls_1\\.gamma(?!\\w)"), .to = LIST("\\1.lambda_1")},
    {.from = LIST("(vision_tower\\.layers\\.\\d+)\\.ls_2\\.gamma(?!\\w)"), .to = LIST("\\1.lambda_2")}, {0}};
static const struct name_rule Inkling2ForConditionalGeneration_name_rule_[] = {
    {.from = LIST("model\\.llm\\.unembed\\."), .to = LIST("lm_head.")},
    {.from = LIST("lm_head\\.weight(?!\\w)"), .to = LIST("lm_head.weight"), .conversion = CONVERT_OTHER},
    {.from = LIST("model\\.llm\\."), .to = LIST("model.")},
    {.from = LIST("embed\\.weight(?!\\w)"), .to = LIST("embed_tokens.weight")},
    {.from = LIST("embed_norm\\."), .to = LIST("embed_tokens.embed_norm.")},
    {.from = LIST("mlp\\.experts\\.w13_weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_INTERLEAVE},
    {.from = LIST("mlp\\.experts\\.w13_weight_scale(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj_scale_inv"), .conversion = CONVERT_INTERLEAVE},
    {.from = LIST("mlp\\.experts\\.w2_weight(?!\\w)"), .to = LIST("mlp.experts.down_proj")},
    {.from = LIST("mlp\\.experts\\.w2_weight_scale(?!\\w)"), .to = LIST("mlp.experts.down_proj_scale_inv")},
    {.from = LIST("mlp.gate.bias(?!\\w)"), .to = LIST("mlp.gate.e_score_correction_bias")},
    {.from = LIST("\\.attn\\."), .to = LIST(".self_attn.")},
    {.from = LIST("self_attn\\.wq_du(?!\\w)"), .to = LIST("self_attn.q_proj.linear")},
    {.from = LIST("self_attn\\.wk_dv(?!\\w)"), .to = LIST("self_attn.k_proj.linear")},
    {.from = LIST("self_attn\\.wv_dv(?!\\w)"), .to = LIST("self_attn.v_proj.linear")},
    {.from = LIST("self_attn\\.k_sconv\\."), .to = LIST("self_attn.k_proj.sconv.")},
    {.from = LIST("self_attn\\.v_sconv\\."), .to = LIST("self_attn.v_proj.sconv.")},
    {.from = LIST("self_attn\\.rel_logits_proj\\."), .to = LIST("self_attn.relative_position_bias.")},
    {.from = LIST("self_attn\\.wr_du(?!\\w)"), .to = LIST("self_attn.relative_position_bias.linear")},
    {.from = LIST("self_attn\\.q_l2_clip\\."), .to = LIST("self_attn.q_proj.norm.")},
    {.from = LIST("self_attn\\.rel_l2_clip\\."), .to = LIST("self_attn.relative_position_bias.norm.")},
    {.from = LIST("self_attn\\.wo_ud(?!\\w)"), .to = LIST("self_attn.o_proj.linear")},
    {.from = LIST("self_attn\\.gate_attn(?!\\w)"), .to = LIST("self_attn.o_proj.gate_proj")},
    {.from = LIST("self_attn\\.attn_sink_proj(?!\\w)"), .to = LIST("self_attn.sink_proj")},
    {.from = LIST("attn_sconv\\."), .to = LIST("post_attention_convolution.")},
    {.from = LIST("mlp_sconv\\."), .to = LIST("post_mlp_convolution.")},
    {.from = LIST("(convolution|sconv)\\.weight(?!_)"), .to = LIST("\\1.conv1d.weight")},
    {.from = LIST("(convolution|sconv)\\.static_w(?!\\w)"), .to = LIST("\\1.static_weight")},
    {.from = LIST("(convolution|sconv)\\.weight_proj(?!\\w)"), .to = LIST("\\1.weight_proj.weight")},
    {.from = LIST("mlp_norm(?!\\w)"), .to = LIST("post_attention_layernorm")},
    {.from = LIST("attn_norm(?!\\w)"), .to = LIST("input_layernorm")},
    {.from = LIST("(q|k|v)_input_norm(?!\\w)"), .to = LIST("\\1_input_layernorm")},
    {.from = LIST("attn_res\\.attn_queries\\.(\\d+)")},
    {.from = LIST("attn_res\\.mlp_queries\\.(\\d+)"), .to = LIST("layers.\\1.mlp_input.query")},
    {.from = LIST("attn_res\\.output_query(?!\\w)"), .to = LIST("final_input.query")}, {0}};
static const struct scoped_rules Inkling2ForConditionalGeneration_scoped_rules[] = {
    {.rules = Inkling2ForConditionalGeneration_name_rule},
    {.rules = Inkling2ForConditionalGeneration_name_rule_, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Inkling2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = Inkling2ForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Inkling2ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Inkling2Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Inkling2ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Inkling2Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Inkling2Model_layer_list, .experts = Glm4vMoeModel_experts, .names = Inkling2ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct name_rule Inkling2LoopForConditionalGeneration_name_rule[] = {
    {.from = LIST("controllers\\.attn\\."), .to = LIST("q_message_gate.")},
    {.from = LIST("controllers\\.k\\."), .to = LIST("k_message_gate.")},
    {.from = LIST("controllers\\.v\\."), .to = LIST("v_message_gate.")},
    {.from = LIST("controllers\\.mlp\\."), .to = LIST("mlp_message_gate.")},
    {.from = LIST("_message_gate\\.down_weight(?!\\w)"), .to = LIST("_message_gate.down_proj.weight")},
    {.from = LIST("_message_gate\\.gain_weight(?!\\w)"), .to = LIST("_message_gate.message_gate_proj.weight")},
    {.from = LIST("_message_gate\\.forget_weight(?!\\w)"), .to = LIST("_message_gate.forget_gate_proj.weight")},
    {.from = LIST("middle_cycle_cross_pass_queries(?!\\w)", "middle_cycle_cross_pass_kv_queries(?!\\w)"), .to = LIST("message_input.query"), .conversion = CONVERT_OTHER},
    {.from = LIST("mlp\\.experts\\.w13_weight(?!\\w)", "mlp\\.experts\\.w13_weight_scale(?!\\w)", "mlp\\.experts\\.w13_weight_amax(?!\\w)", "mlp\\.experts\\.w13_weight_outer_scale_denominator(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_OTHER},
    {.from = LIST("mlp\\.experts\\.w2_weight(?!\\w)", "mlp\\.experts\\.w2_weight_scale(?!\\w)", "mlp\\.experts\\.w2_weight_amax(?!\\w)", "mlp\\.experts\\.w2_weight_outer_scale_denominator(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_OTHER},
    {.from = LIST("model\\.llm\\.unembed\\."), .to = LIST("lm_head.")},
    {.from = LIST("lm_head\\.weight(?!\\w)"), .to = LIST("lm_head.weight"), .conversion = CONVERT_OTHER},
    {.from = LIST("model\\.llm\\."), .to = LIST("model.")},
    {.from = LIST("embed\\.weight(?!\\w)"), .to = LIST("embed_tokens.weight")},
    {.from = LIST("embed_norm\\."), .to = LIST("embed_tokens.embed_norm.")},
    {.from = LIST("mlp.gate.bias(?!\\w)"), .to = LIST("mlp.gate.e_score_correction_bias")},
    {.from = LIST("\\.attn\\."), .to = LIST(".self_attn.")},
    {.from = LIST("self_attn\\.wq_du(?!\\w)"), .to = LIST("self_attn.q_proj.linear")},
    {.from = LIST("self_attn\\.wk_dv(?!\\w)"), .to = LIST("self_attn.k_proj.linear")},
    {.from = LIST("self_attn\\.wv_dv(?!\\w)"), .to = LIST("self_attn.v_proj.linear")},
    {.from = LIST("self_attn\\.k_sconv\\."), .to = LIST("self_attn.k_proj.sconv.")},
    {.from = LIST("self_attn\\.v_sconv\\."), .to = LIST("self_attn.v_proj.sconv.")},
    {.from = LIST("self_attn\\.rel_logits_proj\\."), .to = LIST("self_attn.relative_position_bias.")},
    {.from = LIST("self_attn\\.wr_du(?!\\w)"), .to = LIST("self_attn.relative_position_bias.linear")},
    {.from = LIST("self_attn\\.q_l2_clip\\."), .to = LIST("self_attn.q_proj.norm.")},
    {.from = LIST("self_attn\\.rel_l2_clip\\."), .to = LIST("self_attn.relative_position_bias.norm.")},
    {.from = LIST("self_attn\\.wo_ud(?!\\w)"), .to = LIST("self_attn.o_proj.linear")},
    {.from = LIST("self_attn\\.gate_attn(?!\\w)"), .to = LIST("self_attn.o_proj.gate_proj")},
    {.from = LIST("self_attn\\.attn_sink_proj(?!\\w)"), .to = LIST("self_attn.sink_proj")},
    {.from = LIST("attn_sconv\\."), .to = LIST("post_attention_convolution.")},
    {.from = LIST("mlp_sconv\\."), .to = LIST("post_mlp_convolution.")},
    {.from = LIST("(convolution|sconv)\\.weight(?!_)"), .to = LIST("\\1.conv1d.weight")},
    {.from = LIST("(convolution|sconv)\\.static_w(?!\\w)"), .to = LIST("\\1.static_weight")},
    {.from = LIST("(convolution|sconv)\\.weight_proj(?!\\w)"), .to = LIST("\\1.weight_proj.weight")},
    {.from = LIST("mlp_norm(?!\\w)"), .to = LIST("post_attention_layernorm")},
    {.from = LIST("attn_norm(?!\\w)"), .to = LIST("input_layernorm")},
    {.from = LIST("(q|k|v)_input_norm(?!\\w)"), .to = LIST("\\1_input_layernorm")},
    {.from = LIST("attn_res\\.attn_queries\\.(\\d+)")},
    {.from = LIST("attn_res\\.mlp_queries\\.(\\d+)"), .to = LIST("layers.\\1.mlp_input.query")},
    {.from = LIST("attn_res\\.output_query(?!\\w)"), .to = LIST("final_input.query")}, {0}};
static const struct scoped_rules Inkling2LoopForConditionalGeneration_scoped_rules[] = {
    {.rules = Inkling2ForConditionalGeneration_name_rule},
    {.rules = Inkling2LoopForConditionalGeneration_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Inkling2LoopForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = Inkling2ForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Inkling2LoopForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Inkling2LoopModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Inkling2Model_layer_list, .experts = Glm4vMoeModel_experts, .names = Inkling2LoopForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Inkling2LoopForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Inkling2ForConditionalGeneration_layer_key}, {0}};
static const struct scoped_rules Inkling2LoopForCausalLM_scoped_rules[] = {
    {.rules = Inkling2LoopForConditionalGeneration_name_rule}, {0}};
static const struct family Inkling2LoopForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = Inkling2LoopForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Inkling2LoopForCausalLM_scoped_rules};
static const struct layer_list Inkling2LoopTextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Inkling2ForConditionalGeneration_layer_key}, {0}};
static const struct family Inkling2LoopTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Inkling2LoopTextModel_layer_list, .experts = AfmoeModel_experts, .names = Inkling2LoopForCausalLM_scoped_rules};
static const struct scoped_rules Inkling2ForCausalLM_scoped_rules[] = {
    {.rules = Inkling2ForConditionalGeneration_name_rule_}, {0}};
static const struct family Inkling2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = Inkling2LoopForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Inkling2ForCausalLM_scoped_rules};
static const struct family Inkling2TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Inkling2LoopTextModel_layer_list, .experts = AfmoeModel_experts, .names = Inkling2ForCausalLM_scoped_rules};
static const struct layer_key InklingForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"hybrid_sliding\", \"hybrid_sliding\", \"hybrid_sliding\", \"hybrid_sliding\", \"hybrid_sliding\", \"hybrid\"]", .period = 6},
    {.name = "mlp_layer_types", .pattern = "[\"sparse\"]", .period = 1}, {0}};
static const struct layer_list InklingForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = InklingForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.encoder_layers.", .section = "vision_config", .count = "n_layers"}, {0}};
static const struct experts InklingForConditionalGeneration_experts[] = {
    {.name = "model.language_model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "model.language_model.layers.*.mlp.experts.down_proj"},
    {.name = "model.language_model.layers.*.mlp.shared_experts.gate_proj"},
    {.name = "model.language_model.layers.*.mlp.shared_experts.up_proj"},
    {.name = "model.language_model.layers.*.mlp.shared_experts.down_proj"}, {0}};
static const struct name_rule InklingForConditionalGeneration_name_rule[] = {
    {.from = LIST("model\\.llm\\.layers(?!\\w)"), .to = LIST("model.language_model.layers")},
    {.from = LIST("model\\.llm\\.embed_norm\\.weight(?!\\w)"), .to = LIST("model.language_model.embed_tokens.embed_norm.weight")},
    {.from = LIST("model\\.llm\\.embed\\.weight(?!\\w)"), .to = LIST("model.language_model.embed_tokens.weight")},
    {.from = LIST("model\\.llm\\.norm\\.weight(?!\\w)"), .to = LIST("model.language_model.norm.weight")},
    {.from = LIST("model\\.llm\\.unembed\\.weight(?!\\w)"), .to = LIST("lm_head.weight")},
    {.from = LIST("model\\.audio\\."), .to = LIST("model.audio_tower.")},
    {.from = LIST("model\\.visual(?!\\w)"), .to = LIST("model.vision_tower")},
    {.from = LIST("vision_tower.layers.linear_(\\d+)"), .to = LIST("vision_tower.encoder_layers.\\1.projection")},
    {.from = LIST("vision_tower.layers.norm_(\\d+)"), .to = LIST("vision_tower.encoder_layers.\\1.layer_norm")},
    {.from = LIST("audio_tower.encoder.weight(?!\\w)"), .to = LIST("audio_tower.embed_audio_tokens.embed_audio_tokens.weight")},
    {.from = LIST("audio_tower.final_norm.weight(?!\\w)"), .to = LIST("audio_tower.norm.weight")},
    {.from = LIST("shared_w13_weight(?!\\w)"), .to = LIST("gate_proj", "up_proj"), .conversion = CONVERT_OTHER},
    {.from = LIST("shared_w2_weight(?!\\w)"), .to = LIST("down_proj")},
    {.from = LIST("mlp.experts.w13_weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_INTERLEAVE},
    {.from = LIST("mlp.experts.w2_weight(?!\\w)"), .to = LIST("mlp.experts.down_proj")},
    {.from = LIST("mlp.w13_dn.weight(?!\\w)"), .to = LIST("mlp.gate_proj.weight", "mlp.up_proj.weight"), .conversion = CONVERT_OTHER},
    {.from = LIST("mlp.w2_md.weight(?!\\w)"), .to = LIST("mlp.down_proj.weight")},
    {.from = LIST("mlp.gate.bias(?!\\w)"), .to = LIST("mlp.gate.e_score_correction_bias")},
    {.from = LIST("attn\\.wq_du(?!\\w)"), .to = LIST("self_attn.q_proj")},
    {.from = LIST("attn\\.wk_dv(?!\\w)"), .to = LIST("self_attn.k_proj")},
    {.from = LIST("attn\\.wv_dv(?!\\w)"), .to = LIST("self_attn.v_proj")},
    {.from = LIST("attn\\.wr_du(?!\\w)"), .to = LIST("self_attn.r_proj")},
    {.from = LIST("attn\\.wo_ud(?!\\w)"), .to = LIST("self_attn.o_proj")},
    {.from = LIST("\\.attn\\.q_norm(?!\\w)"), .to = LIST(".self_attn.q_norm")},
    {.from = LIST("\\.attn\\.k_norm(?!\\w)"), .to = LIST(".self_attn.k_norm")},
    {.from = LIST("\\.attn\\.k_sconv(?!\\w)"), .to = LIST(".self_attn.k_sconv.conv1d")},
    {.from = LIST("\\.attn\\.v_sconv(?!\\w)"), .to = LIST(".self_attn.v_sconv.conv1d")},
    {.from = LIST("\\.attn\\.rel_logits_proj(?!\\w)"), .to = LIST(".self_attn.rel_logits_proj")},
    {.from = LIST("attn_sconv\\.weight(?!\\w)"), .to = LIST("attn_sconv.conv1d.weight")},
    {.from = LIST("mlp_sconv\\.weight(?!\\w)"), .to = LIST("mlp_sconv.conv1d.weight")},
    {.from = LIST("mlp_norm(?!\\w)"), .to = LIST("post_attention_layernorm")},
    {.from = LIST("attn_norm(?!\\w)"), .to = LIST("input_layernorm")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules InklingForConditionalGeneration_scoped_rules[] = {
    {.rules = InklingForConditionalGeneration_name_rule}, {0}};
static const struct family InklingForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = InklingForConditionalGeneration_layer_list, .experts = InklingForConditionalGeneration_experts, .names = InklingForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list InklingModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = InklingForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.encoder_layers.", .section = "vision_config", .count = "n_layers"}, {0}};
static const struct experts InklingModel_experts[] = {
    {.name = "language_model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "language_model.layers.*.mlp.experts.down_proj"},
    {.name = "language_model.layers.*.mlp.shared_experts.gate_proj"},
    {.name = "language_model.layers.*.mlp.shared_experts.up_proj"},
    {.name = "language_model.layers.*.mlp.shared_experts.down_proj"}, {0}};
static const struct family InklingModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = InklingModel_layer_list, .experts = InklingModel_experts, .names = InklingForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list InklingForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = InklingForConditionalGeneration_layer_key}, {0}};
static const struct experts InklingForCausalLM_experts[] = {
    {.name = "model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "model.layers.*.mlp.experts.down_proj"},
    {.name = "model.layers.*.mlp.shared_experts.gate_proj"},
    {.name = "model.layers.*.mlp.shared_experts.up_proj"},
    {.name = "model.layers.*.mlp.shared_experts.down_proj"}, {0}};
static const struct family InklingForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = InklingForCausalLM_layer_list, .experts = InklingForCausalLM_experts};
static const struct layer_list InklingTextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = InklingForConditionalGeneration_layer_key}, {0}};
static const struct experts InklingTextModel_experts[] = {
    {.name = "layers.*.mlp.experts.gate_up_proj"},
    {.name = "layers.*.mlp.experts.down_proj"},
    {.name = "layers.*.mlp.shared_experts.gate_proj"},
    {.name = "layers.*.mlp.shared_experts.up_proj"},
    {.name = "layers.*.mlp.shared_experts.down_proj"}, {0}};
static const struct family InklingTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = InklingTextModel_layer_list, .experts = InklingTextModel_experts};
static const struct layer_list InstructBlipModel_layer_list[] = {
    {.prefix = "language_model.decoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "qformer.encoder.layer.", .section = "qformer_config", .count = "num_hidden_layers"}, {0}};
static const struct family InstructBlipModel_family = {.base_prefix = "blip", .embedding = "language_model.decoder.embed_tokens.weight", .layers = InstructBlipModel_layer_list, .names = AlbertForMaskedLM_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list InternVLForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.encoder.layer.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family InternVLForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = InternVLForConditionalGeneration_layer_list, .names = GotOcr2ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list InternVLModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.encoder.layer.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family InternVLModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = InternVLModel_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family InternVLVisionModel_family = {.base_prefix = "internvl_vision", .layers = BertModel_layer_list};
static const struct experts JambaForCausalLM_experts[] = {
    {.name = "model.layers.*.feed_forward.experts.gate_up_proj"},
    {.name = "model.layers.*.feed_forward.experts.down_proj"}, {0}};
static const struct name_rule JambaForCausalLM_name_rule[] = {
    {.from = LIST("feed_forward.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "feed_forward.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("feed_forward.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("feed_forward.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("feed_forward.experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules JambaForCausalLM_scoped_rules[] = {
    {.rules = JambaForCausalLM_name_rule}, {0}};
static const struct family JambaForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = JambaForCausalLM_experts, .names = JambaForCausalLM_scoped_rules};
static const struct experts JambaModel_experts[] = {
    {.name = "layers.*.feed_forward.experts.gate_up_proj"},
    {.name = "layers.*.feed_forward.experts.down_proj"}, {0}};
static const struct family JambaModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = JambaModel_experts, .names = JambaForCausalLM_scoped_rules};
static const struct family JambaForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list, .experts = JambaForCausalLM_experts, .names = JambaForCausalLM_scoped_rules};
static const struct layer_list JanusForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "model.aligner.hidden_layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "model.generation_aligner.hidden_layers.", .section = "vq_config", .count = "num_res_blocks"}, {0}};
static const struct family JanusForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = JanusForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list JanusModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "aligner.hidden_layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "generation_aligner.hidden_layers.", .section = "vq_config", .count = "num_res_blocks"}, {0}};
static const struct family JanusModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = JanusModel_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct experts JetMoeForCausalLM_experts[] = {
    {.name = "model.layers.*.mlp.input_linear.weight"},
    {.name = "model.layers.*.mlp.output_linear.weight"},
    {.name = "model.layers.*.self_attention.experts.input_linear.weight"},
    {.name = "model.layers.*.self_attention.experts.output_linear.weight"}, {0}};
static const struct family JetMoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = JetMoeForCausalLM_experts};
static const struct experts JetMoeModel_experts[] = {
    {.name = "layers.*.mlp.input_linear.weight"},
    {.name = "layers.*.mlp.output_linear.weight"},
    {.name = "layers.*.self_attention.experts.input_linear.weight"},
    {.name = "layers.*.self_attention.experts.output_linear.weight"}, {0}};
static const struct family JetMoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = JetMoeModel_experts};
static const struct family JetMoeForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list, .experts = JetMoeForCausalLM_experts};
static const struct layer_list JinaEmbeddingsV3ForMaskedLM_layer_list[] = {
    {.prefix = "roberta.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule JinaEmbeddingsV3ForMaskedLM_name_rule[] = {
    {.from = LIST("emb_ln(?!\\w)"), .to = LIST("embeddings.LayerNorm")},
    {.from = LIST("encoder.layers(?!\\w)"), .to = LIST("layers")},
    {.from = LIST("mixer.out_proj(?!\\w)"), .to = LIST("self_attn.o_proj")},
    {.from = LIST("norm1(?!\\w)"), .to = LIST("post_attention_layernorm")},
    {.from = LIST("norm2(?!\\w)"), .to = LIST("post_mlp_layernorm")},
    {.from = LIST("mixer.Wqkv(?!\\w)"), .to = LIST("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), .conversion = CONVERT_CHUNK},
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")}, {0}};
static const struct scoped_rules JinaEmbeddingsV3ForMaskedLM_scoped_rules[] = {
    {.rules = JinaEmbeddingsV3ForMaskedLM_name_rule}, {0}};
static const struct family JinaEmbeddingsV3ForMaskedLM_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = CamembertForMaskedLM_tie, .layers = JinaEmbeddingsV3ForMaskedLM_layer_list, .names = JinaEmbeddingsV3ForMaskedLM_scoped_rules};
static const struct family JinaEmbeddingsV3Model_family = {.base_prefix = "roberta", .embedding = "embeddings.word_embeddings.weight", .layers = ApertusModel_layer_list, .names = JinaEmbeddingsV3ForMaskedLM_scoped_rules};
static const struct family JinaEmbeddingsV3ForSequenceClassification_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = JinaEmbeddingsV3ForMaskedLM_layer_list, .names = JinaEmbeddingsV3ForMaskedLM_scoped_rules};
static const struct family JinaEmbeddingsV3ForTokenClassification_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = JinaEmbeddingsV3ForMaskedLM_layer_list, .names = JinaEmbeddingsV3ForMaskedLM_scoped_rules};
static const struct family JinaEmbeddingsV3ForQuestionAnswering_family = {.base_prefix = "roberta", .embedding = "roberta.embeddings.word_embeddings.weight", .layers = JinaEmbeddingsV3ForMaskedLM_layer_list, .names = JinaEmbeddingsV3ForMaskedLM_scoped_rules};
static const struct name_rule Kimi_K25ForConditionalGeneration_name_rule[] = {
    {.from = LIST("language_model.model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("vision_tower.encoder.blocks.(\\d+).norm0(?!\\w)", "vision_tower.encoder.blocks.(\\d+).norm1(?!\\w)"), .to = LIST("vision_tower.encoder.blocks.\\1.norm1", "vision_tower.encoder.blocks.\\1.norm2"), .paired = true},
    {.from = LIST("vision_tower.encoder.blocks.(\\d+).mlp.fc0(?!\\w)", "vision_tower.encoder.blocks.(\\d+).mlp.fc1(?!\\w)"), .to = LIST("vision_tower.encoder.blocks.\\1.mlp.fc1", "vision_tower.encoder.blocks.\\1.mlp.fc2"), .paired = true},
    {.from = LIST("vision_tower.encoder.blocks.(\\d+).wo(?!\\w)"), .to = LIST("vision_tower.encoder.blocks.\\1.attn.proj")},
    {.from = LIST("vision_tower.encoder(?!\\w)"), .to = LIST("model.vision_tower")},
    {.from = LIST("mm_projector.proj.0(?!\\w)"), .to = LIST("model.mm_projector.in_proj")},
    {.from = LIST("mm_projector.proj.2(?!\\w)"), .to = LIST("model.mm_projector.out_proj")},
    {.from = LIST("blocks(?!\\w)"), .to = LIST("layers")},
    {.from = LIST("vision_tower.patch_embed.pos_emb.weight(?!\\w)"), .to = LIST("model.vision_tower.patch_embed.pos_emb.position_embeddings")},
    {.from = LIST("wqkv(?!\\w)"), .to = LIST("attn.q_proj", "attn.k_proj", "attn.v_proj"), .conversion = CONVERT_OTHER},
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules Kimi_K25ForConditionalGeneration_scoped_rules[] = {
    {.rules = Kimi_K25ForConditionalGeneration_name_rule},
    {.rules = AfmoeForCausalLM_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Kimi_K25ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = HunYuanVLForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Kimi_K25ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Kimi_K25Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = HunYuanVLModel_layer_list, .experts = Glm4vMoeModel_experts, .names = Kimi_K25ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct name_rule KimiLinearForCausalLM_name_rule[] = {
    {.from = LIST("self_attn\\.f_a_proj\\."), .to = LIST("self_attn.forget_gate.f_a_proj.")},
    {.from = LIST("self_attn\\.f_b_proj\\."), .to = LIST("self_attn.forget_gate.f_b_proj.")},
    {.from = LIST("self_attn\\.dt_bias(?!\\w)"), .to = LIST("self_attn.forget_gate.dt_bias")},
    {.from = LIST("self_attn\\.A_log(?!\\w)"), .to = LIST("self_attn.forget_gate.A_log")},
    {.from = LIST("self_attn.q_conv1d.weight(?!\\w)", "self_attn.k_conv1d.weight(?!\\w)", "self_attn.v_conv1d.weight(?!\\w)"), .to = LIST("self_attn.conv1d.weight"), .conversion = CONVERT_JOIN},
    {.from = LIST("\\.block_sparse_moe\\."), .to = LIST(".mlp.")},
    {.from = LIST("\\.experts.(\\d+)\\.w1.weight(?!\\w)", "\\.experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST(".experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("\\.experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST(".experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules KimiLinearForCausalLM_scoped_rules[] = {
    {.rules = KimiLinearForCausalLM_name_rule}, {0}};
static const struct family KimiLinearForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = BeamForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = KimiLinearForCausalLM_scoped_rules};
static const struct family KimiLinearModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = BeamModel_layer_list, .experts = AfmoeModel_experts, .names = KimiLinearForCausalLM_scoped_rules};
static const struct layer_key Kolibri1ForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 5}, {0}};
static const struct layer_list Kolibri1ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Kolibri1ForCausalLM_layer_key}, {0}};
static const struct name_rule Kolibri1ForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("moe.router.expert_bias(?!\\w)"), .to = LIST("mlp.gate.e_score_correction_bias")},
    {.from = LIST("post_attn_norm(?!\\w)"), .to = LIST("post_self_attn_layernorm")},
    {.from = LIST("post_ffn_norm(?!\\w)"), .to = LIST("post_mlp_layernorm")}, {0}};
static const struct scoped_rules Kolibri1ForCausalLM_scoped_rules[] = {
    {.rules = Kolibri1ForCausalLM_name_rule}, {0}};
static const struct family Kolibri1ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Kolibri1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Kolibri1ForCausalLM_scoped_rules};
static const struct layer_list Kolibri1Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Kolibri1ForCausalLM_layer_key}, {0}};
static const struct family Kolibri1Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Kolibri1Model_layer_list, .experts = AfmoeModel_experts, .names = Kolibri1ForCausalLM_scoped_rules};
static const struct layer_key Kolibri1_1ForCausalLM_layer_key[] = {
    {.name = "kv_source_layers"},
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"indexed_attention\"]", .period = 5}, {0}};
static const struct layer_list Kolibri1_1ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Kolibri1_1ForCausalLM_layer_key}, {0}};
static const struct family Kolibri1_1ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Kolibri1_1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Kolibri1ForCausalLM_scoped_rules};
static const struct layer_list Kolibri1_1Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Kolibri1_1ForCausalLM_layer_key}, {0}};
static const struct family Kolibri1_1Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Kolibri1_1Model_layer_list, .experts = AfmoeModel_experts, .names = Kolibri1ForCausalLM_scoped_rules};
static const struct tie Kosmos2ForConditionalGeneration_tie[] = {
    {.copy = "text_model.lm_head.weight", .source = "text_model.model.embed_tokens.weight", .section = "text_config", .by_default = true}, {0}};
static const struct layer_list Kosmos2ForConditionalGeneration_layer_list[] = {
    {.prefix = "text_model.model.layers.", .section = "text_config", .count = "layers"},
    {.prefix = "vision_model.model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Kosmos2ForConditionalGeneration_family = {.base_prefix = "", .embedding = "text_model.model.embed_tokens.weight", .head = "text_model.lm_head.weight", .ties = Kosmos2ForConditionalGeneration_tie, .layers = Kosmos2ForConditionalGeneration_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family Kosmos2Model_family = {.base_prefix = "", .embedding = "text_model.model.embed_tokens.weight", .layers = Kosmos2ForConditionalGeneration_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list Kosmos2_5ForConditionalGeneration_layer_list[] = {
    {.prefix = "text_model.model.layers.", .section = "text_config", .count = "layers"},
    {.prefix = "vision_model.encoder.layer.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Kosmos2_5ForConditionalGeneration_family = {.base_prefix = "", .embedding = "text_model.model.embed_tokens.weight", .head = "text_model.lm_head.weight", .ties = Kosmos2ForConditionalGeneration_tie, .layers = Kosmos2_5ForConditionalGeneration_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family Kosmos2_5Model_family = {.base_prefix = "", .embedding = "text_model.model.embed_tokens.weight", .layers = Kosmos2_5ForConditionalGeneration_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct tie KyutaiSpeechToTextForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.embed_tokens.embed_tokens.weight", .section = ""}, {0}};
static const struct layer_list KyutaiSpeechToTextForConditionalGeneration_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "codec_model.decoder.decoder_transformer.layers.", .section = "codec_config", .count = "num_hidden_layers"},
    {.prefix = "codec_model.encoder.encoder_transformer.layers.", .section = "codec_config", .count = "num_hidden_layers"}, {0}};
static const struct family KyutaiSpeechToTextForConditionalGeneration_family = {.base_prefix = "model", .head = "lm_head.weight", .ties = KyutaiSpeechToTextForConditionalGeneration_tie, .layers = KyutaiSpeechToTextForConditionalGeneration_layer_list, .names = CsmForConditionalGeneration_scoped_rules};
static const struct layer_key LagunaForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\"]", .period = 1},
    {.name = "mlp_layer_types"},
    {.name = "num_attention_heads_per_layer", .pattern = "[48]", .period = 1}, {0}};
static const struct layer_list LagunaForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = LagunaForCausalLM_layer_key}, {0}};
static const struct name_rule LagunaForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.e_score_correction_bias(?!\\w)"), .to = LIST("mlp.gate.e_score_correction_bias")},
    {.from = LIST("mlp.shared_expert."), .to = LIST("mlp.shared_experts.")}, {0}};
static const struct scoped_rules LagunaForCausalLM_scoped_rules[] = {
    {.rules = LagunaForCausalLM_name_rule}, {0}};
static const struct family LagunaForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = LagunaForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = LagunaForCausalLM_scoped_rules};
static const struct layer_list LagunaModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = LagunaForCausalLM_layer_key}, {0}};
static const struct family LagunaModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = LagunaModel_layer_list, .experts = AfmoeModel_experts, .names = LagunaForCausalLM_scoped_rules};
static const struct layer_key LaraMiniForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"linear_attention\", \"sliding_attention\", \"linear_attention\", \"full_attention\", \"sliding_attention\"]", .period = 5}, {0}};
static const struct layer_list LaraMiniForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = LaraMiniForCausalLM_layer_key}, {0}};
static const struct name_rule LaraMiniForCausalLM_name_rule[] = {
    {.from = LIST("linear_attn\\.out_norm\\."), .to = LIST("linear_attn.norm.")},
    {.from = LIST("linear_attn.in_proj(?!\\w)"), .to = LIST("linear_attn.in_proj_qkv", "linear_attn.in_proj_z", "linear_attn.in_proj_b", "linear_attn.in_proj_a"), .conversion = CONVERT_SPLIT}, {0}};
static const struct scoped_rules LaraMiniForCausalLM_scoped_rules[] = {
    {.rules = LaraMiniForCausalLM_name_rule}, {0}};
static const struct family LaraMiniForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = LaraMiniForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = LaraMiniForCausalLM_scoped_rules};
static const struct layer_list LaraMiniModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = LaraMiniForCausalLM_layer_key}, {0}};
static const struct family LaraMiniModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = LaraMiniModel_layer_list, .experts = AfmoeModel_experts, .names = LaraMiniForCausalLM_scoped_rules};
static const struct family LasrForCTC_family = {.base_prefix = "model", .layers = GraniteSpeech5ForCTC_layer_list};
static const struct tie LayoutLMForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "layoutlm.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list LayoutLMForMaskedLM_layer_list[] = {
    {.prefix = "layoutlm.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family LayoutLMForMaskedLM_family = {.base_prefix = "layoutlm", .embedding = "layoutlm.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = LayoutLMForMaskedLM_tie, .layers = LayoutLMForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LayoutLMModel_family = {.base_prefix = "layoutlm", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LayoutLMForSequenceClassification_family = {.base_prefix = "layoutlm", .embedding = "layoutlm.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = LayoutLMForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LayoutLMv3Model_family = {.base_prefix = "layoutlmv3", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list LayoutLMv3ForSequenceClassification_layer_list[] = {
    {.prefix = "layoutlmv3.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family LayoutLMv3ForSequenceClassification_family = {.base_prefix = "layoutlmv3", .embedding = "layoutlmv3.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = LayoutLMv3ForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LayoutLMv3ForQuestionAnswering_family = {.base_prefix = "layoutlmv3", .embedding = "layoutlmv3.embeddings.word_embeddings.weight", .layers = LayoutLMv3ForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie LEDForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "led.shared.weight", .section = "", .by_default = true},
    {.copy = "led.encoder.embed_tokens.weight", .source = "led.shared.weight", .section = "", .by_default = true},
    {.copy = "led.decoder.embed_tokens.weight", .source = "led.shared.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list LEDForConditionalGeneration_layer_list[] = {
    {.prefix = "led.decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "led.encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family LEDForConditionalGeneration_family = {.base_prefix = "led", .embedding = "led.shared.weight", .head = "lm_head.weight", .ties = LEDForConditionalGeneration_tie, .layers = LEDForConditionalGeneration_layer_list};
static const struct family LEDModel_family = {.base_prefix = "led", .embedding = "shared.weight", .ties = BigBirdPegasusModel_tie, .layers = BartModel_layer_list};
static const struct tie LEDForQuestionAnswering_tie[] = {
    {.copy = "led.encoder.embed_tokens.weight", .source = "led.shared.weight", .section = "", .by_default = true},
    {.copy = "led.decoder.embed_tokens.weight", .source = "led.shared.weight", .section = "", .by_default = true}, {0}};
static const struct family LEDForQuestionAnswering_family = {.base_prefix = "led", .embedding = "led.shared.weight", .ties = LEDForQuestionAnswering_tie, .layers = LEDForConditionalGeneration_layer_list};
static const struct family LevitForImageClassification_family = {.base_prefix = "levit", .classifier = "classifier.linear.weight"};
static const struct family LevitModel_family = {.base_prefix = "levit"};
static const struct family Lfm2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = Dots1ForCausalLM_layer_list};
static const struct family Lfm2Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Dots1Model_layer_list};
static const struct layer_key Lfm2MoeForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"conv\", \"full_attention\"]", .period = 2}, {0}};
static const struct layer_list Lfm2MoeForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Lfm2MoeForCausalLM_layer_key}, {0}};
static const struct name_rule Lfm2MoeForCausalLM_name_rule[] = {
    {.from = LIST("feed_forward.experts.(\\d+)\\.w1.weight(?!\\w)", "feed_forward.experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST("feed_forward.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("feed_forward.experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST("feed_forward.experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules Lfm2MoeForCausalLM_scoped_rules[] = {
    {.rules = Lfm2MoeForCausalLM_name_rule}, {0}};
static const struct family Lfm2MoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = Lfm2MoeForCausalLM_layer_list, .experts = JambaForCausalLM_experts, .names = Lfm2MoeForCausalLM_scoped_rules};
static const struct layer_list Lfm2MoeModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Lfm2MoeForCausalLM_layer_key}, {0}};
static const struct family Lfm2MoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Lfm2MoeModel_layer_list, .experts = JambaModel_experts, .names = Lfm2MoeForCausalLM_scoped_rules};
static const struct layer_list Lfm2VlForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Lfm2VlForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = Lfm2VlForConditionalGeneration_layer_list, .names = Cohere2VisionForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Lfm2VlModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Lfm2VlModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Lfm2VlModel_layer_list, .names = Cohere2VisionForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct name_rule Lfm3ForCausalLM_name_rule[] = {
    {.from = LIST("\\.self_attn\\.gate_proj\\."), .to = LIST(".self_attn.g_proj.")}, {0}};
static const struct scoped_rules Lfm3ForCausalLM_scoped_rules[] = {
    {.rules = Lfm3ForCausalLM_name_rule}, {0}};
static const struct family Lfm3ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = FlintForCausalLM_layer_list, .names = Lfm3ForCausalLM_scoped_rules};
static const struct family Lfm3Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = FlintModel_layer_list, .names = Lfm3ForCausalLM_scoped_rules};
static const struct layer_list Lfm3VlForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key}, {0}};
static const struct name_rule Lfm3VlForConditionalGeneration_name_rule[] = {
    {.from = LIST("patchifier(?!\\w)"), .to = LIST("patch_embed")},
    {.from = LIST("q_layernorm(?!\\w)"), .to = LIST("q_norm")},
    {.from = LIST("k_layernorm(?!\\w)"), .to = LIST("k_norm")}, {0}};
static const struct scoped_rules Lfm3VlForConditionalGeneration_scoped_rules[] = {
    {.rules = Lfm3ForCausalLM_name_rule, .scope = "language_model."},
    {.rules = Lfm3VlForConditionalGeneration_name_rule, .scope = "vision_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Lfm3VlForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = Lfm3VlForConditionalGeneration_layer_list, .names = Lfm3VlForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Lfm3VlModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key}, {0}};
static const struct family Lfm3VlModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Lfm3VlModel_layer_list, .names = Lfm3VlForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct scoped_rules Lfm3VlVisionModel_scoped_rules[] = {
    {.rules = Lfm3VlForConditionalGeneration_name_rule}, {0}};
static const struct family Lfm3VlVisionModel_family = {.base_prefix = "model", .embedding = "patch_embed.weight", .layers = FlintModel_layer_list, .names = Lfm3VlVisionModel_scoped_rules};
static const struct layer_list LightGlueForKeypointMatching_layer_list[] = {
    {.prefix = "transformer_layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "match_assignment_layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family LightGlueForKeypointMatching_family = {.base_prefix = "lightglue", .layers = LightGlueForKeypointMatching_layer_list};
static const struct layer_list LightOnOcrForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_encoder.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family LightOnOcrForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = LightOnOcrForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list LightOnOcrModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vision_encoder.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family LightOnOcrModel_family = {.base_prefix = "", .embedding = "language_model.embed_tokens.weight", .layers = LightOnOcrModel_layer_list, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family LiltModel_family = {.base_prefix = "lilt", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list LiltForSequenceClassification_layer_list[] = {
    {.prefix = "lilt.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family LiltForSequenceClassification_family = {.base_prefix = "lilt", .embedding = "lilt.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = LiltForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LiltForTokenClassification_family = {.base_prefix = "lilt", .embedding = "lilt.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = LiltForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LiltForQuestionAnswering_family = {.base_prefix = "lilt", .embedding = "lilt.embeddings.word_embeddings.weight", .layers = LiltForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list LiquidCodecModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "decoder_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key},
    {.prefix = "encoder.layers.", .section = "encoder_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key}, {0}};
static const struct name_rule LiquidCodecModel_name_rule[] = {
    {.from = LIST("^_frontend\\.out\\."), .to = LIST("encoder.subsampler.out_proj.")},
    {.from = LIST("^_frontend\\.(in_proj|conv)\\."), .to = LIST("encoder.subsampler.\\1.")},
    {.from = LIST("^to_quantizer\\."), .to = LIST("encoder.output_proj.")},
    {.from = LIST("^quantizer\\.fsq\\.project_in\\."), .to = LIST("encoder.quantizer_in_proj.")},
    {.from = LIST("^quantizer\\.fsq\\.project_out\\."), .to = LIST("decoder.quantizer_out_proj.")},
    {.from = LIST("^encoder\\.lfm\\.(layers|embedding_norm)\\."), .to = LIST("encoder.\\1.")},
    {.from = LIST("^decoder\\.lfm\\.(layers|embedding_norm)\\."), .to = LIST("decoder.\\1.")},
    {.from = LIST("^decoder\\.lin\\."), .to = LIST("decoder.head.linear.")},
    {.from = LIST("^from_quantizer\\."), .to = LIST("decoder.upsampler.proj.")},
    {.from = LIST("\\.self_attn\\.gate_proj\\."), .to = LIST(".self_attn.g_proj.")}, {0}};
static const struct scoped_rules LiquidCodecModel_scoped_rules[] = {
    {.rules = LiquidCodecModel_name_rule}, {0}};
static const struct family LiquidCodecModel_family = {.base_prefix = "model", .layers = LiquidCodecModel_layer_list, .names = LiquidCodecModel_scoped_rules};
static const struct family LiquidCodecDecoderModel_family = {.base_prefix = "model", .layers = FlintModel_layer_list};
static const struct tie Llama4ForConditionalGeneration_tie[] = {
    {.copy = "language_model.lm_head.weight", .source = "language_model.model.embed_tokens.weight", .section = "text_config"}, {0}};
static const struct layer_key Llama4ForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"chunked_attention\", \"chunked_attention\", \"chunked_attention\", \"full_attention\"]", .period = 4},
    {.name = "moe_layers"},
    {.name = "no_rope_layers", .pattern = "[1, 1, 1, 0]", .period = 4}, {0}};
static const struct layer_list Llama4ForConditionalGeneration_layer_list[] = {
    {.prefix = "language_model.model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Llama4ForConditionalGeneration_layer_key},
    {.prefix = "vision_model.model.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct experts Llama4ForConditionalGeneration_experts[] = {
    {.name = "language_model.model.layers.*.feed_forward.experts.gate_up_proj"},
    {.name = "language_model.model.layers.*.feed_forward.experts.down_proj"}, {0}};
static const struct family Llama4ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "language_model.model.embed_tokens.weight", .head = "language_model.lm_head.weight", .ties = Llama4ForConditionalGeneration_tie, .layers = Llama4ForConditionalGeneration_layer_list, .experts = Llama4ForConditionalGeneration_experts, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Llama4ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Llama4ForConditionalGeneration_layer_key}, {0}};
static const struct family Llama4ForCausalLM_family = {.base_prefix = "language_model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Llama4ForCausalLM_layer_list, .experts = JambaForCausalLM_experts};
static const struct layer_list Llama4TextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Llama4ForConditionalGeneration_layer_key}, {0}};
static const struct family Llama4TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Llama4TextModel_layer_list, .experts = JambaModel_experts};
static const struct family LlavaForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = AriaForConditionalGeneration_layer_list, .names = AyaVisionForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family LlavaModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = AriaModel_layer_list, .names = AyaVisionModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct name_rule LlavaNextForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^vision_tower(?!\\w)"), .to = LIST("model.vision_tower")},
    {.from = LIST("^multi_modal_projector(?!\\w)"), .to = LIST("model.multi_modal_projector")},
    {.from = LIST("^image_newline(?!\\w)"), .to = LIST("model.image_newline")}, {0}};
static const struct scoped_rules LlavaNextForConditionalGeneration_scoped_rules[] = {
    {.rules = LlavaNextForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family LlavaNextForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = AriaForConditionalGeneration_layer_list, .names = LlavaNextForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family LlavaOnevisionForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = Lfm2VlForConditionalGeneration_layer_list, .names = LlavaNextForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family LlavaOnevisionModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Lfm2VlModel_layer_list, .names = AyaVisionModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list LlavaOnevision15ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct name_rule LlavaOnevision15ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^visual(?!\\w)"), .to = LIST("model.visual")},
    {.from = LIST("^model(?!\\.(language_model|visual))"), .to = LIST("model.language_model")}, {0}};
static const struct name_rule LlavaOnevision15ForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^model\\.(?!language_model\\.|visual\\.)"), .to = LIST("language_model.")}, {0}};
static const struct name_rule LlavaOnevision15ForConditionalGeneration_name_rule__[] = {
    {.from = LIST("^visual\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("^class_embedding(?!\\w)"), .to = LIST("cls_embeddings.class_embedding")},
    {.from = LIST("^class_pos_emb(?!\\w)"), .to = LIST("cls_embeddings.class_pos_emb")},
    {.from = LIST("merger\\.fc1\\."), .to = LIST("merger.linear_fc1.")},
    {.from = LIST("merger\\.fc2\\."), .to = LIST("merger.linear_fc2.")},
    {.from = LIST("merger\\.mlp\\.0\\."), .to = LIST("merger.linear_fc1.")},
    {.from = LIST("merger\\.mlp\\.2\\."), .to = LIST("merger.linear_fc2.")},
    {.from = LIST("merger\\.ln_q\\."), .to = LIST("merger.norm.")}, {0}};
static const struct scoped_rules LlavaOnevision15ForConditionalGeneration_scoped_rules[] = {
    {.rules = LlavaOnevision15ForConditionalGeneration_name_rule},
    {.rules = LlavaOnevision15ForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = LlavaOnevision15ForConditionalGeneration_name_rule__, .scope = "visual."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family LlavaOnevision15ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = LlavaOnevision15ForConditionalGeneration_layer_list, .names = LlavaOnevision15ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list LlavaOnevision15Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct scoped_rules LlavaOnevision15Model_scoped_rules[] = {
    {.rules = LlavaOnevision15ForConditionalGeneration_name_rule_},
    {.rules = LlavaOnevision15ForConditionalGeneration_name_rule__, .scope = "visual."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family LlavaOnevision15Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = LlavaOnevision15Model_layer_list, .names = LlavaOnevision15Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct scoped_rules LlavaOnevision15VisionModel_scoped_rules[] = {
    {.rules = LlavaOnevision15ForConditionalGeneration_name_rule__}, {0}};
static const struct family LlavaOnevision15VisionModel_family = {.base_prefix = "model", .layers = CohereCompassVisionModel_layer_list, .names = LlavaOnevision15VisionModel_scoped_rules};
static const struct layer_list LongcatFlashForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_layers"}, {0}};
static const struct family LongcatFlashForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = LongcatFlashForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list LongcatFlashModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_layers"}, {0}};
static const struct family LongcatFlashModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = LongcatFlashModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct tie LongformerForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "longformer.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.decoder.bias", .source = "lm_head.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list LongformerForMaskedLM_layer_list[] = {
    {.prefix = "longformer.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family LongformerForMaskedLM_family = {.base_prefix = "longformer", .embedding = "longformer.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = LongformerForMaskedLM_tie, .layers = LongformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LongformerModel_family = {.base_prefix = "longformer", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LongformerForSequenceClassification_family = {.base_prefix = "longformer", .embedding = "longformer.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = LongformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LongformerForTokenClassification_family = {.base_prefix = "longformer", .embedding = "longformer.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = LongformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LongformerForQuestionAnswering_family = {.base_prefix = "longformer", .embedding = "longformer.embeddings.word_embeddings.weight", .layers = LongformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie LongT5ForConditionalGeneration_tie[] = {
    {.copy = "encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "lm_head.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_list LongT5ForConditionalGeneration_layer_list[] = {
    {.prefix = "decoder.block.", .section = "", .count = "num_decoder_layers"},
    {.prefix = "encoder.block.", .section = "", .count = "num_layers"}, {0}};
static const struct family LongT5ForConditionalGeneration_family = {.base_prefix = "transformer", .embedding = "shared.weight", .head = "lm_head.weight", .ties = LongT5ForConditionalGeneration_tie, .layers = LongT5ForConditionalGeneration_layer_list};
static const struct tie LongT5Model_tie[] = {
    {.copy = "encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct family LongT5Model_family = {.base_prefix = "transformer", .embedding = "shared.weight", .ties = LongT5Model_tie, .layers = LongT5ForConditionalGeneration_layer_list};
static const struct tie LukeForMaskedLM_tie[] = {
    {.copy = "entity_predictions.decoder.weight", .source = "luke.entity_embeddings.entity_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.bias", .source = "lm_head.decoder.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list LukeForMaskedLM_layer_list[] = {
    {.prefix = "luke.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family LukeForMaskedLM_family = {.base_prefix = "luke", .embedding = "luke.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = LukeForMaskedLM_tie, .layers = LukeForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LukeModel_family = {.base_prefix = "luke", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LukeForSequenceClassification_family = {.base_prefix = "luke", .embedding = "luke.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = LukeForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LukeForQuestionAnswering_family = {.base_prefix = "luke", .embedding = "luke.embeddings.word_embeddings.weight", .layers = LukeForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list LwDetrModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "backbone.backbone.encoder.layer.", .section = "backbone_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule LwDetrModel_name_rule[] = {
    {.from = LIST("attention.attention.query(?!\\w)"), .to = LIST("attention.q_proj")},
    {.from = LIST("attention.attention.key(?!\\w)"), .to = LIST("attention.k_proj")},
    {.from = LIST("attention.attention.value(?!\\w)"), .to = LIST("attention.v_proj")},
    {.from = LIST("attention.output(?!\\w)"), .to = LIST("attention.o_proj")}, {0}};
static const struct scoped_rules LwDetrModel_scoped_rules[] = {
    {.rules = LwDetrModel_name_rule}, {0}};
static const struct family LwDetrModel_family = {.base_prefix = "model", .classifier = "enc_out_class_embed.0.weight", .layers = LwDetrModel_layer_list, .names = LwDetrModel_scoped_rules};
static const struct tie LxmertForPreTraining_tie[] = {
    {.copy = "cls.predictions.decoder.weight", .source = "lxmert.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct family LxmertForPreTraining_family = {.base_prefix = "lxmert", .embedding = "lxmert.embeddings.word_embeddings.weight", .ties = LxmertForPreTraining_tie, .names = AlbertForMaskedLM_scoped_rules};
static const struct family LxmertModel_family = {.base_prefix = "lxmert", .embedding = "embeddings.word_embeddings.weight", .names = AlbertForMaskedLM_scoped_rules};
static const struct family LxmertForQuestionAnswering_family = {.base_prefix = "lxmert", .embedding = "lxmert.embeddings.word_embeddings.weight", .names = AlbertForMaskedLM_scoped_rules};
static const struct tie Mamba2ForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "backbone.embeddings.weight", .section = ""}, {0}};
static const struct family Mamba2ForCausalLM_family = {.base_prefix = "backbone", .embedding = "backbone.embeddings.weight", .head = "lm_head.weight", .ties = Mamba2ForCausalLM_tie, .layers = FalconMambaForCausalLM_layer_list};
static const struct family MarianMTModel_family = {.base_prefix = "model", .embedding = "model.encoder.embed_tokens.weight", .head = "lm_head.weight", .ties = BartForConditionalGeneration_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct family MarianModel_family = {.base_prefix = "model", .embedding = "encoder.embed_tokens.weight", .ties = BartModel_tie, .layers = BartModel_layer_list};
static const struct family MarkupLMModel_family = {.base_prefix = "markuplm", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list MarkupLMForSequenceClassification_layer_list[] = {
    {.prefix = "markuplm.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family MarkupLMForSequenceClassification_family = {.base_prefix = "markuplm", .embedding = "markuplm.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = MarkupLMForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MarkupLMForQuestionAnswering_family = {.base_prefix = "markuplm", .embedding = "markuplm.embeddings.word_embeddings.weight", .layers = MarkupLMForSequenceClassification_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list Mask2FormerModel_layer_list[] = {
    {.prefix = "pixel_level_module.decoder.encoder.layers.", .section = "", .count = "encoder_layers"},
    {.prefix = "transformer_module.decoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct scoped_rules Mask2FormerModel_scoped_rules[] = {
    {.rules = GroundingDinoModel_name_rule, .scope = "pixel_level_module.encoder."},
    {.rules = GroundingDinoModel_name_rule_, .scope = "pixel_level_module.encoder.swin."}, {0}};
static const struct family Mask2FormerModel_family = {.base_prefix = "model", .layers = Mask2FormerModel_layer_list, .names = Mask2FormerModel_scoped_rules};
static const struct layer_list MaskFormerModel_layer_list[] = {
    {.prefix = "transformer_module.decoder.layers.", .section = "decoder_config", .count = "decoder_layers"}, {0}};
static const struct name_rule MaskFormerModel_name_rule[] = {
    {.from = LIST("layers.(\\d+).fc1(?!\\w)"), .to = LIST("layers.\\1.mlp.fc1")},
    {.from = LIST("layers.(\\d+).fc2(?!\\w)"), .to = LIST("layers.\\1.mlp.fc2")}, {0}};
static const struct name_rule MaskFormerModel_name_rule_[] = {
    {.from = LIST("backbone.conv_encoder(?!\\w)"), .to = LIST("backbone")},
    {.from = LIST("out_proj(?!\\w)"), .to = LIST("o_proj")},
    {.from = LIST("layers.(\\d+).fc1(?!\\w)"), .to = LIST("layers.\\1.mlp.fc1")},
    {.from = LIST("layers.(\\d+).fc2(?!\\w)"), .to = LIST("layers.\\1.mlp.fc2")}, {0}};
static const struct scoped_rules MaskFormerModel_scoped_rules[] = {
    {.rules = MaskFormerModel_name_rule},
    {.rules = GroundingDinoModel_name_rule_, .scope = "pixel_level_module.encoder."},
    {.rules = MaskFormerModel_name_rule_, .scope = "transformer_module.decoder."}, {0}};
static const struct family MaskFormerModel_family = {.base_prefix = "model", .layers = MaskFormerModel_layer_list, .names = MaskFormerModel_scoped_rules};
static const struct family MegatronBertModel_family = {.base_prefix = "bert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list};
static const struct family MegatronBertForSequenceClassification_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = BertForMaskedLM_layer_list};
static const struct family MegatronBertForQuestionAnswering_family = {.base_prefix = "bert", .embedding = "bert.embeddings.word_embeddings.weight", .layers = BertForMaskedLM_layer_list};
static const struct layer_key MellumForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\"]", .period = 1},
    {.name = "mlp_layer_types", .pattern = "[\"sparse\"]", .period = 1}, {0}};
static const struct layer_list MellumForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = MellumForCausalLM_layer_key}, {0}};
static const struct family MellumForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = MellumForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list MellumModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = MellumForCausalLM_layer_key}, {0}};
static const struct family MellumModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = MellumModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family MetaClip2ForImageClassification_family = {.base_prefix = "metaclip_2", .classifier = "classifier.weight", .layers = CLIPForImageClassification_layer_list, .names = CLIPForImageClassification_scoped_rules};
static const struct family MetaClip2Model_family = {.base_prefix = "metaclip_2", .layers = Aimv2Model_layer_list, .names = CLIPModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family MgpstrForSceneTextRecognition_family = {.base_prefix = "mgp_str", .embedding = "mgp_str.embeddings.proj.weight"};
static const struct layer_list MimiModel_layer_list[] = {
    {.prefix = "decoder.decoder_transformer.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "encoder.encoder_transformer.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules MimiModel_scoped_rules[] = {
    {.rules = CsmForConditionalGeneration_name_rule},
    {.rules = CsmForConditionalGeneration_name_rule_, .scope = "encoder."},
    {.rules = CsmForConditionalGeneration_name_rule__, .scope = "decoder."}, {0}};
static const struct family MimiModel_family = {.base_prefix = "mimi", .layers = MimiModel_layer_list, .names = MimiModel_scoped_rules};
static const struct layer_list MimiDecoderModel_layer_list[] = {
    {.prefix = "decoder_transformer.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules MimiDecoderModel_scoped_rules[] = {
    {.rules = CsmForConditionalGeneration_name_rule__}, {0}};
static const struct family MimiDecoderModel_family = {.base_prefix = "decoder", .layers = MimiDecoderModel_layer_list, .names = MimiDecoderModel_scoped_rules};
static const struct layer_list MimiEncoderModel_layer_list[] = {
    {.prefix = "encoder_transformer.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules MimiEncoderModel_scoped_rules[] = {
    {.rules = CsmForConditionalGeneration_name_rule_}, {0}};
static const struct family MimiEncoderModel_family = {.base_prefix = "encoder", .layers = MimiEncoderModel_layer_list, .names = MimiEncoderModel_scoped_rules};
static const struct name_rule MiMoV2FlashForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("self_attn.attention_sink_bias(?!\\w)"), .to = LIST("self_attn.sinks")}, {0}};
static const struct scoped_rules MiMoV2FlashForCausalLM_scoped_rules[] = {
    {.rules = MiMoV2FlashForCausalLM_name_rule}, {0}};
static const struct family MiMoV2FlashForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = BeamForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiMoV2FlashForCausalLM_scoped_rules};
static const struct family MiMoV2FlashModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = BeamModel_layer_list, .experts = AfmoeModel_experts, .names = MiMoV2FlashForCausalLM_scoped_rules};
static const struct name_rule MiniCPM5MoeForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("self_attn.q_proj(?!\\w)"), .to = LIST("self_attn.q_gate_proj")}, {0}};
static const struct scoped_rules MiniCPM5MoeForCausalLM_scoped_rules[] = {
    {.rules = MiniCPM5MoeForCausalLM_name_rule}, {0}};
static const struct family MiniCPM5MoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = AXK1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniCPM5MoeForCausalLM_scoped_rules};
static const struct family MiniCPM5MoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = AXK1Model_layer_list, .experts = AfmoeModel_experts, .names = MiniCPM5MoeForCausalLM_scoped_rules};
static const struct layer_key MiniCPMOcrForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"linear_attention\", \"linear_attention\", \"linear_attention\", \"full_attention\"]", .period = 4}, {0}};
static const struct layer_list MiniCPMOcrForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MiniCPMOcrForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules MiniCPMOcrForConditionalGeneration_scoped_rules[] = {
    {.rules = Apertus1p5ForConditionalGeneration_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family MiniCPMOcrForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = MiniCPMOcrForConditionalGeneration_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list MiniCPMOcrModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MiniCPMOcrForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family MiniCPMOcrModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = MiniCPMOcrModel_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family MiniCPMOcrVisionModel_family = {.base_prefix = "", .embedding = "embeddings.patch_embedding.weight", .layers = Aimv2VisionModel_layer_list};
static const struct family MiniCPMV4_6ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = MiniCPMOcrForConditionalGeneration_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_key MiniMaxForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\", \"linear_attention\"]", .period = 2}, {0}};
static const struct layer_list MiniMaxForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = MiniMaxForCausalLM_layer_key}, {0}};
static const struct name_rule MiniMaxForCausalLM_name_rule[] = {
    {.from = LIST(".block_sparse_moe."), .to = LIST(".mlp.")},
    {.from = LIST(".experts.(\\d+)\\.w1.weight(?!\\w)", ".experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST(".experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST(".experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST(".experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules MiniMaxForCausalLM_scoped_rules[] = {
    {.rules = MiniMaxForCausalLM_name_rule}, {0}};
static const struct family MiniMaxForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = MiniMaxForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct layer_list MiniMaxModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = MiniMaxForCausalLM_layer_key}, {0}};
static const struct family MiniMaxModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = MiniMaxModel_layer_list, .experts = AfmoeModel_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct family MiniMaxForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = MiniMaxForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct family MiniMaxForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .layers = MiniMaxForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct name_rule MiniMaxM2ForCausalLM_name_rule[] = {
    {.from = LIST(".block_sparse_moe."), .to = LIST(".mlp.")},
    {.from = LIST(".experts.(\\d+)\\.w1.weight(?!\\w)", ".experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST(".experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST(".experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST(".experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST(".block_sparse_moe.e_score_correction_bias(?!\\w)"), .to = LIST(".mlp.e_score_correction_bias")}, {0}};
static const struct scoped_rules MiniMaxM2ForCausalLM_scoped_rules[] = {
    {.rules = MiniMaxM2ForCausalLM_name_rule}, {0}};
static const struct family MiniMaxM2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniMaxM2ForCausalLM_scoped_rules};
static const struct family MiniMaxM2Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AfmoeModel_experts, .names = MiniMaxM2ForCausalLM_scoped_rules};
static const struct layer_list MiniMaxM3SparseForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MellumForCausalLM_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule MiniMaxM3SparseForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model\\.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model\\.model\\."), .to = LIST("model.language_model.")},
    {.from = LIST("^vision_tower\\.vision_model\\.embeddings\\.patch_embedding\\."), .to = LIST("model.vision_tower.embeddings.proj.")},
    {.from = LIST("^vision_tower\\.vision_model\\.encoder\\.layers\\."), .to = LIST("model.vision_tower.layers.")},
    {.from = LIST("^vision_tower\\.vision_model\\.pre_layrnorm\\."), .to = LIST("model.vision_tower.pre_layrnorm.")},
    {.from = LIST("^multi_modal_projector\\.linear_1\\."), .to = LIST("model.multi_modal_projector.linear_1.")},
    {.from = LIST("^multi_modal_projector\\.linear_2\\."), .to = LIST("model.multi_modal_projector.linear_2.")},
    {.from = LIST("^patch_merge_mlp\\.linear_1\\."), .to = LIST("model.multi_modal_projector.merge_linear_1.")},
    {.from = LIST("^patch_merge_mlp\\.linear_2\\."), .to = LIST("model.multi_modal_projector.merge_linear_2.")},
    {.from = LIST("\\.block_sparse_moe\\.(experts|gate|shared_experts)\\."), .to = LIST(".mlp.\\1.")},
    {.from = LIST("\\.block_sparse_moe\\.e_score_correction_bias(?!\\w)"), .to = LIST(".mlp.gate.e_score_correction_bias")},
    {.from = LIST("\\.self_attn\\.index_q_proj\\."), .to = LIST(".self_attn.indexer.q_proj.")},
    {.from = LIST("\\.self_attn\\.index_k_proj\\."), .to = LIST(".self_attn.indexer.k_proj.")},
    {.from = LIST("\\.self_attn\\.index_q_norm\\."), .to = LIST(".self_attn.indexer.q_norm.")},
    {.from = LIST("\\.self_attn\\.index_k_norm\\."), .to = LIST(".self_attn.indexer.k_norm.")},
    {.from = LIST("\\.experts.(\\d+)\\.w1.weight(?!\\w)", "\\.experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST(".experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("\\.experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST(".experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("\\.gate_proj.weight(?!\\w)", "\\.up_proj.weight(?!\\w)"), .to = LIST(".gate_up_proj.weight"), .conversion = CONVERT_JOIN},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules MiniMaxM3SparseForConditionalGeneration_scoped_rules[] = {
    {.rules = MiniMaxM3SparseForConditionalGeneration_name_rule}, {0}};
static const struct family MiniMaxM3SparseForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = MiniMaxM3SparseForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = MiniMaxM3SparseForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list MiniMaxM3VLModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MellumForCausalLM_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family MiniMaxM3VLModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = MiniMaxM3VLModel_layer_list, .experts = Glm4vMoeModel_experts, .names = MiniMaxM3SparseForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family MiniMaxM3VLForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = MellumForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts};
static const struct family MiniMaxM3VLTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = MellumModel_layer_list, .experts = AfmoeModel_experts};
static const struct layer_key MinistralForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\"]", .period = 1}, {0}};
static const struct layer_list MinistralForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = MinistralForCausalLM_layer_key}, {0}};
static const struct family MinistralForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = MinistralForCausalLM_layer_list};
static const struct layer_list MinistralModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = MinistralForCausalLM_layer_key}, {0}};
static const struct family MinistralModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = MinistralModel_layer_list};
static const struct family MinistralForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = MinistralForCausalLM_layer_list};
static const struct layer_list MinistralForQuestionAnswering_layer_list[] = {
    {.prefix = "transformer.layers.", .section = "", .count = "num_hidden_layers", .by_layer = MinistralForCausalLM_layer_key}, {0}};
static const struct family MinistralForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embed_tokens.weight", .layers = MinistralForQuestionAnswering_layer_list};
static const struct layer_list Mistral3ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_tower.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Mistral3ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = Mistral3ForConditionalGeneration_layer_list, .names = GotOcr2ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Mistral3Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_tower.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Mistral3Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Mistral3Model_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Mistral4ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts};
static const struct family Mistral4ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts};
static const struct tie MistralLarge4ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.embed_tokens.weight", .section = "", .stored = "output.weight"}, {0}};
static const struct layer_key MistralLarge4ForConditionalGeneration_layer_key[] = {
    {.name = "indexer_types", .pattern = "[\"full\"]", .period = 1},
    {.name = "kv_source_layers"},
    {.name = "layer_types", .pattern = "[\"indexed_attention\"]", .period = 1},
    {.name = "mlp_layer_types"},
    {.name = "no_rope_layers", .pattern = "[1, 1, 1, 0]", .period = 4}, {0}};
static const struct layer_list MistralLarge4ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MistralLarge4ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule MistralLarge4ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^vision_encoder\\."), .to = LIST("model.vision_tower.")},
    {.from = LIST("^tok_embeddings\\."), .to = LIST("model.language_model.embed_tokens.")},
    {.from = LIST("^lerope\\.alpha(?!\\w)"), .to = LIST("model.language_model.rotary_emb.alpha")},
    {.from = LIST("^layers\\."), .to = LIST("model.language_model.layers.")},
    {.from = LIST("^norm\\."), .to = LIST("model.language_model.norm.")},
    {.from = LIST("^output\\."), .to = LIST("lm_head.")},
    {.from = LIST("^pre_mm_projector_norm\\."), .to = LIST("model.multi_modal_projector.norm.")},
    {.from = LIST("^patch_merger\\."), .to = LIST("model.multi_modal_projector.patch_merger.")},
    {.from = LIST("^vision_language_adapter\\.w_in\\."), .to = LIST("model.multi_modal_projector.linear_1.")},
    {.from = LIST("^vision_language_adapter\\.w_out\\."), .to = LIST("model.multi_modal_projector.linear_2.")},
    {.from = LIST("\\.wv\\."), .to = LIST(".v_proj.")},
    {.from = LIST("\\.wo\\."), .to = LIST(".o_proj.")},
    {.from = LIST("\\.(feed_forward|shared_experts)\\.w1\\."), .to = LIST(".\\1.gate_proj.")},
    {.from = LIST("\\.(feed_forward|shared_experts)\\.w2\\."), .to = LIST(".\\1.down_proj.")},
    {.from = LIST("\\.(feed_forward|shared_experts)\\.w3\\."), .to = LIST(".\\1.up_proj.")},
    {.from = LIST("attention\\.wq\\."), .to = LIST("attention.q_proj."), .conversion = CONVERT_OTHER},
    {.from = LIST("attention\\.wk\\."), .to = LIST("attention.k_proj."), .conversion = CONVERT_OTHER}, {0}};
static const struct name_rule MistralLarge4ForConditionalGeneration_name_rule_[] = {
    {.from = LIST("\\.attention\\."), .to = LIST(".self_attn.")},
    {.from = LIST("\\.wq\\."), .to = LIST(".q_proj.")},
    {.from = LIST("\\.wkv_a_with_mqa\\."), .to = LIST(".kv_a_proj_with_mqa.")},
    {.from = LIST("\\.wkv_b\\."), .to = LIST(".kv_b_proj.")},
    {.from = LIST("\\.attention_norm\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.ffn_norm\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("\\.kv_a_norm\\."), .to = LIST(".kv_a_layernorm.")},
    {.from = LIST("\\.feed_forward\\."), .to = LIST(".mlp.")},
    {.from = LIST("\\.gate\\."), .to = LIST(".mlp.gate.")},
    {.from = LIST("\\.experts\\."), .to = LIST(".mlp.experts.")},
    {.from = LIST("\\.shared_experts\\."), .to = LIST(".mlp.shared_experts.")},
    {.from = LIST("\\.ssmax_scaling.s(?!\\w)"), .to = LIST(".softmax_scaling.scale")},
    {.from = LIST("\\.ssmax_scaling.b(?!\\w)"), .to = LIST(".softmax_scaling.bias")},
    {.from = LIST("\\.experts.(\\d+)\\.w1.weight(?!\\w)", "\\.experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST(".experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("\\.experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST(".experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules MistralLarge4ForConditionalGeneration_scoped_rules[] = {
    {.rules = MistralLarge4ForConditionalGeneration_name_rule},
    {.rules = MistralLarge4ForConditionalGeneration_name_rule_, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family MistralLarge4ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = MistralLarge4ForConditionalGeneration_tie, .layers = MistralLarge4ForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = MistralLarge4ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list MistralLarge4Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MistralLarge4ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family MistralLarge4Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = MistralLarge4Model_layer_list, .experts = Glm4vMoeModel_experts, .names = MistralLarge4ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list MistralLarge4TextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = MistralLarge4ForConditionalGeneration_layer_key}, {0}};
static const struct scoped_rules MistralLarge4TextModel_scoped_rules[] = {
    {.rules = MistralLarge4ForConditionalGeneration_name_rule_}, {0}};
static const struct family MistralLarge4TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = MistralLarge4TextModel_layer_list, .experts = AfmoeModel_experts, .names = MistralLarge4TextModel_scoped_rules};
static const struct family MixtralForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct family MixtralModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AfmoeModel_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct family MixtralForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct family MixtralForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = MiniMaxForCausalLM_scoped_rules};
static const struct family MLCDVisionModel_family = {.base_prefix = "vision_model", .embedding = "embeddings.patch_embedding.weight", .layers = Aimv2VisionModel_layer_list, .names = ChineseCLIPVisionModel_scoped_rules};
static const struct family MLCDVisionModel_family_ = {.base_prefix = "vision_model", .embedding = "embeddings.patch_embedding.weight", .layers = Aimv2VisionModel_layer_list};
static const struct layer_list MllamaForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_model.global_transformer.layers.", .section = "vision_config", .count = "num_global_layers"}, {0}};
static const struct name_rule MllamaForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^vision_model(?!\\w)"), .to = LIST("model.vision_model")},
    {.from = LIST("^multi_modal_projector(?!\\w)"), .to = LIST("model.multi_modal_projector")}, {0}};
static const struct scoped_rules MllamaForConditionalGeneration_scoped_rules[] = {
    {.rules = MllamaForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family MllamaForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = MllamaForConditionalGeneration_layer_list, .names = MllamaForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family MllamaForCausalLM_family = {.base_prefix = "language_model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = ApertusForCausalLM_layer_list};
static const struct layer_list MllamaModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.transformer.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.global_transformer.layers.", .section = "vision_config", .count = "num_global_layers"}, {0}};
static const struct family MllamaModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = MllamaModel_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie MobileBertForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "mobilebert.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list MobileBertForMaskedLM_layer_list[] = {
    {.prefix = "mobilebert.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family MobileBertForMaskedLM_family = {.base_prefix = "mobilebert", .embedding = "mobilebert.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = MobileBertForMaskedLM_tie, .layers = MobileBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MobileBertModel_family = {.base_prefix = "mobilebert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MobileBertForSequenceClassification_family = {.base_prefix = "mobilebert", .embedding = "mobilebert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = MobileBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MobileBertForQuestionAnswering_family = {.base_prefix = "mobilebert", .embedding = "mobilebert.embeddings.word_embeddings.weight", .layers = MobileBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MobileNetV1ForImageClassification_family = {.base_prefix = "mobilenet_v1", .classifier = "classifier.weight"};
static const struct family MobileNetV1Model_family = {.base_prefix = "mobilenet_v1"};
static const struct family MobileNetV2ForImageClassification_family = {.base_prefix = "mobilenet_v2", .classifier = "classifier.weight"};
static const struct family MobileNetV2Model_family = {.base_prefix = "mobilenet_v2"};
static const struct family MobileViTForImageClassification_family = {.base_prefix = "mobilevit", .classifier = "classifier.weight"};
static const struct family MobileViTModel_family = {.base_prefix = "mobilevit"};
static const struct family MobileViTV2ForImageClassification_family = {.base_prefix = "mobilevitv2", .classifier = "classifier.weight"};
static const struct family MobileViTV2Model_family = {.base_prefix = "mobilevitv2"};
static const struct tie ModernBertForMaskedLM_tie[] = {
    {.copy = "decoder.weight", .source = "model.embeddings.tok_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ModernBertForMaskedLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = ColModernVBertForRetrieval_layer_key}, {0}};
static const struct family ModernBertForMaskedLM_family = {.base_prefix = "model", .embedding = "model.embeddings.tok_embeddings.weight", .head = "decoder.weight", .ties = ModernBertForMaskedLM_tie, .layers = ModernBertForMaskedLM_layer_list};
static const struct layer_list ModernBertModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = ColModernVBertForRetrieval_layer_key}, {0}};
static const struct family ModernBertModel_family = {.base_prefix = "model", .embedding = "embeddings.tok_embeddings.weight", .layers = ModernBertModel_layer_list};
static const struct family ModernBertForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embeddings.tok_embeddings.weight", .classifier = "classifier.weight", .layers = ModernBertForMaskedLM_layer_list};
static const struct family ModernBertForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.embeddings.tok_embeddings.weight", .layers = ModernBertForMaskedLM_layer_list};
static const struct tie ModernVBertForMaskedLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.text_model.embeddings.tok_embeddings.weight", .section = ""}, {0}};
static const struct layer_list ModernVBertForMaskedLM_layer_list[] = {
    {.prefix = "model.text_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = ColModernVBertForRetrieval_layer_key},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family ModernVBertForMaskedLM_family = {.base_prefix = "model", .embedding = "model.text_model.embeddings.tok_embeddings.weight", .head = "lm_head.weight", .ties = ModernVBertForMaskedLM_tie, .layers = ModernVBertForMaskedLM_layer_list, .names = CLIPForImageClassification_scoped_rules, .text_prefix = "model.text_model.", .text_section = "text_config"};
static const struct layer_list ModernVBertModel_layer_list[] = {
    {.prefix = "text_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = ColModernVBertForRetrieval_layer_key},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family ModernVBertModel_family = {.base_prefix = "model", .embedding = "text_model.embeddings.tok_embeddings.weight", .layers = ModernVBertModel_layer_list, .names = CLIPForImageClassification_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family ModernVBertForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.text_model.embeddings.tok_embeddings.weight", .classifier = "classifier.weight", .layers = ModernVBertForMaskedLM_layer_list, .names = CLIPForImageClassification_scoped_rules, .text_prefix = "model.text_model.", .text_section = "text_config"};
static const struct layer_key Molmo2ForConditionalGeneration_layer_key[] = {
    {.name = "rope_scaling_layers"}, {0}};
static const struct layer_list Molmo2ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Molmo2ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Molmo2ForConditionalGeneration_name_rule[] = {
    {.from = LIST("(?<!image_vit\\.)transformer\\.(?!ln_f\\.|blocks\\.)"), .to = LIST("language_model.")},
    {.from = LIST("(?<!image_vit\\.)transformer\\.ln_f\\."), .to = LIST("language_model.norm.")},
    {.from = LIST("(?<!image_vit\\.)transformer\\.blocks\\."), .to = LIST("language_model.layers.")},
    {.from = LIST("vision_backbone\\.image_vit\\.(?!transformer\\.resblocks\\.)"), .to = LIST("vision_tower.")},
    {.from = LIST("vision_backbone\\.image_vit\\.transformer\\.resblocks\\."), .to = LIST("vision_tower.layers.")},
    {.from = LIST("vision_backbone\\.image_pooling_2d\\."), .to = LIST("multi_modal_projector.image_pooling_2d.")},
    {.from = LIST("vision_backbone\\.image_projector\\."), .to = LIST("multi_modal_projector.image_projector.")},
    {.from = LIST("\\.attention\\.wq(?!\\w)"), .to = LIST(".self_attn.q_proj")},
    {.from = LIST("\\.attention\\.wk(?!\\w)"), .to = LIST(".self_attn.k_proj")},
    {.from = LIST("\\.attention\\.wv(?!\\w)"), .to = LIST(".self_attn.v_proj")},
    {.from = LIST("\\.attention\\.wo(?!\\w)"), .to = LIST(".self_attn.o_proj")},
    {.from = LIST("\\.feed_forward\\.w1(?!\\w)"), .to = LIST(".mlp.fc1")},
    {.from = LIST("\\.feed_forward\\.w2(?!\\w)"), .to = LIST(".mlp.fc2")},
    {.from = LIST("\\.attention_norm(?!\\w)"), .to = LIST(".layer_norm1")},
    {.from = LIST("\\.ffn_norm(?!\\w)"), .to = LIST(".layer_norm2")},
    {.from = LIST("image_pooling_2d\\.wq(?!\\w)"), .to = LIST("image_pooling_2d.q_proj")},
    {.from = LIST("image_pooling_2d\\.wk(?!\\w)"), .to = LIST("image_pooling_2d.k_proj")},
    {.from = LIST("image_pooling_2d\\.wv(?!\\w)"), .to = LIST("image_pooling_2d.v_proj")},
    {.from = LIST("image_pooling_2d\\.wo(?!\\w)"), .to = LIST("image_pooling_2d.o_proj")},
    {.from = LIST("image_projector\\.w1(?!\\w)"), .to = LIST("image_projector.gate_proj")},
    {.from = LIST("image_projector\\.w2(?!\\w)"), .to = LIST("image_projector.down_proj")},
    {.from = LIST("image_projector\\.w3(?!\\w)"), .to = LIST("image_projector.up_proj")}, {0}};
static const struct name_rule Molmo2ForConditionalGeneration_name_rule_[] = {
    {.from = LIST("\\.attn_norm\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.ff_norm\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("self_attn.att_proj(?!\\w)"), .to = LIST("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), .conversion = CONVERT_SPLIT},
    {.from = LIST("self_attn\\.attn_out(?!\\w)"), .to = LIST("self_attn.o_proj")},
    {.from = LIST("mlp\\.ff_out(?!\\w)"), .to = LIST("mlp.down_proj")},
    {.from = LIST("mlp.ff_proj.weight(?!\\w)"), .to = LIST("mlp.up_proj.weight", "mlp.gate_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("wte.embedding(?!\\w)", "wte.new_embedding(?!\\w)"), .to = LIST("embed_tokens.weight"), .conversion = CONVERT_JOIN}, {0}};
static const struct scoped_rules Molmo2ForConditionalGeneration_scoped_rules[] = {
    {.rules = Molmo2ForConditionalGeneration_name_rule},
    {.rules = Molmo2ForConditionalGeneration_name_rule_, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Molmo2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = Molmo2ForConditionalGeneration_layer_list, .names = Molmo2ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Molmo2Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Molmo2ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Molmo2Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Molmo2Model_layer_list, .names = Molmo2ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Molmo2TextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Molmo2ForConditionalGeneration_layer_key}, {0}};
static const struct scoped_rules Molmo2TextModel_scoped_rules[] = {
    {.rules = Molmo2ForConditionalGeneration_name_rule_}, {0}};
static const struct family Molmo2TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Molmo2TextModel_layer_list, .names = Molmo2TextModel_scoped_rules};
static const struct name_rule Molmo3ForConditionalGeneration_name_rule[] = {
    {.from = LIST("vit\\."), .to = LIST("vision_tower.")},
    {.from = LIST("connector\\."), .to = LIST("multi_modal_projector.")},
    {.from = LIST("image_pooling_2d\\.w([qkv])\\."), .to = LIST("image_pooling_2d.\\1_proj.")},
    {.from = LIST("image_projector\\.w1\\."), .to = LIST("image_projector.gate_proj.")},
    {.from = LIST("image_projector\\.w2\\."), .to = LIST("image_projector.down_proj.")},
    {.from = LIST("image_projector\\.w3\\."), .to = LIST("image_projector.up_proj.")},
    {.from = LIST("transformer\\.blocks\\."), .to = LIST("language_model.layers.")},
    {.from = LIST("transformer\\.ln_f\\."), .to = LIST("language_model.norm.")},
    {.from = LIST("transformer\\.wte\\."), .to = LIST("language_model.wte.")},
    {.from = LIST("subpatch_pos_embed\\."), .to = LIST("patch_position_embedding.")},
    {.from = LIST("subpatch_hidden\\."), .to = LIST("grounding_subpatch_proj.proj.")},
    {.from = LIST("build_(subpatch|location)_embeddings\\."), .to = LIST("grounding_embed.\\1_embedding.")},
    {.from = LIST("x_norm\\."), .to = LIST("grounding.norm.")},
    {.from = LIST("(subpatch_conv|mask_affinity)\\."), .to = LIST("grounding.image_encoder.\\1.")},
    {.from = LIST("patch_k\\."), .to = LIST("grounding.image_encoder.pooled_patch_k_proj.")},
    {.from = LIST("subpatch_loc_k\\.w_in1\\."), .to = LIST("grounding.image_encoder.subpatch_location_k_mlp.subpatch_gate_up_proj.")},
    {.from = LIST("subpatch_loc_k\\.w_in2\\."), .to = LIST("grounding.image_encoder.subpatch_location_k_mlp.pooled_patch_gate_up_proj.")},
    {.from = LIST("subpatch_loc_k\\.w_out\\."), .to = LIST("grounding.image_encoder.subpatch_location_k_mlp.down_proj.")},
    {.from = LIST("(subpatch|mask)_q\\."), .to = LIST("grounding.head.\\1_q_proj.")},
    {.from = LIST("patch_q\\."), .to = LIST("grounding.head.pooled_patch_q_proj.")},
    {.from = LIST("loc_q\\."), .to = LIST("grounding.head.location_classifier.")}, {0}};
static const struct name_rule Molmo3ForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^transformer\\.resblocks\\."), .to = LIST("layers.")},
    {.from = LIST("\\.attention\\.w([qkvo])\\."), .to = LIST(".self_attn.\\1_proj.")},
    {.from = LIST("\\.feed_forward\\.w([12])\\."), .to = LIST(".mlp.fc\\1.")},
    {.from = LIST("\\.attention_norm\\."), .to = LIST(".layer_norm1.")},
    {.from = LIST("\\.ffn_norm\\."), .to = LIST(".layer_norm2.")}, {0}};
static const struct name_rule Molmo3ForConditionalGeneration_name_rule__[] = {
    {.from = LIST("\\.attn_norm\\."), .to = LIST(".input_layernorm.")},
    {.from = LIST("\\.ff_norm\\."), .to = LIST(".post_attention_layernorm.")},
    {.from = LIST("\\.q_norm\\."), .to = LIST(".self_attn.q_norm.")},
    {.from = LIST("\\.k_norm\\."), .to = LIST(".self_attn.k_norm.")},
    {.from = LIST("att_proj.weight(?!\\w)"), .to = LIST("self_attn.q_proj.weight", "self_attn.k_proj.weight", "self_attn.v_proj.weight"), .conversion = CONVERT_SPLIT},
    {.from = LIST("\\.attn_out\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.ff_out\\."), .to = LIST(".mlp.down_proj.")},
    {.from = LIST("ff_proj.weight(?!\\w)"), .to = LIST("mlp.up_proj.weight", "mlp.gate_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("wte.embedding(?!\\w)", "wte.new_embedding(?!\\w)"), .to = LIST("embed_tokens.weight"), .conversion = CONVERT_JOIN}, {0}};
static const struct scoped_rules Molmo3ForConditionalGeneration_scoped_rules[] = {
    {.rules = Molmo3ForConditionalGeneration_name_rule},
    {.rules = Molmo3ForConditionalGeneration_name_rule_, .scope = "vision_tower."},
    {.rules = Molmo3ForConditionalGeneration_name_rule__, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Molmo3ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = HunYuanVLForConditionalGeneration_layer_list, .names = Molmo3ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Molmo3Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = HunYuanVLModel_layer_list, .names = Molmo3ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct scoped_rules Molmo3TextModel_scoped_rules[] = {
    {.rules = Molmo3ForConditionalGeneration_name_rule__}, {0}};
static const struct family Molmo3TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .names = Molmo3TextModel_scoped_rules};
static const struct layer_list MoonshineForConditionalGeneration_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "", .count = "decoder_num_hidden_layers"},
    {.prefix = "model.encoder.layers.", .section = "", .count = "encoder_num_hidden_layers"}, {0}};
static const struct family MoonshineForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "proj_out.weight", .ties = CanaryForConditionalGeneration_tie, .layers = MoonshineForConditionalGeneration_layer_list};
static const struct layer_list MoonshineModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_num_hidden_layers"},
    {.prefix = "encoder.layers.", .section = "", .count = "encoder_num_hidden_layers"}, {0}};
static const struct family MoonshineModel_family = {.base_prefix = "model", .embedding = "decoder.embed_tokens.weight", .layers = MoonshineModel_layer_list};
static const struct family MoshiForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .layers = ApertusForCausalLM_layer_list};
static const struct family MossTranscribeDiarizeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = AudioFlamingo3ForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family MossTranscribeDiarizeModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = AudioFlamingo3Model_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie MPNetForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "mpnet.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.decoder.bias", .source = "lm_head.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list MPNetForMaskedLM_layer_list[] = {
    {.prefix = "mpnet.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family MPNetForMaskedLM_family = {.base_prefix = "mpnet", .embedding = "mpnet.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = MPNetForMaskedLM_tie, .layers = MPNetForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MPNetModel_family = {.base_prefix = "mpnet", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MPNetForSequenceClassification_family = {.base_prefix = "mpnet", .embedding = "mpnet.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = MPNetForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MPNetForTokenClassification_family = {.base_prefix = "mpnet", .embedding = "mpnet.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = MPNetForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MPNetForQuestionAnswering_family = {.base_prefix = "mpnet", .embedding = "mpnet.embeddings.word_embeddings.weight", .layers = MPNetForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MptForCausalLM_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .head = "lm_head.weight", .ties = GPT2LMHeadModel_tie, .layers = DbrxForCausalLM_layer_list};
static const struct family MptForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "score.weight", .layers = DbrxForCausalLM_layer_list};
static const struct family MptForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .classifier = "classifier.weight", .layers = DbrxForCausalLM_layer_list};
static const struct family MptForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.wte.weight", .layers = DbrxForCausalLM_layer_list};
static const struct tie MraForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "mra.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list MraForMaskedLM_layer_list[] = {
    {.prefix = "mra.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family MraForMaskedLM_family = {.base_prefix = "mra", .embedding = "mra.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = MraForMaskedLM_tie, .layers = MraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MraModel_family = {.base_prefix = "mra", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MraForSequenceClassification_family = {.base_prefix = "mra", .embedding = "mra.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = MraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MraForTokenClassification_family = {.base_prefix = "mra", .embedding = "mra.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = MraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family MraForQuestionAnswering_family = {.base_prefix = "mra", .embedding = "mra.embeddings.word_embeddings.weight", .layers = MraForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie MT5ForSequenceClassification_tie[] = {
    {.copy = "transformer.encoder.embed_tokens.weight", .source = "transformer.shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "transformer.decoder.embed_tokens.weight", .source = "transformer.shared.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_list MT5ForSequenceClassification_layer_list[] = {
    {.prefix = "transformer.decoder.block.", .section = "", .count = "num_decoder_layers"},
    {.prefix = "transformer.encoder.block.", .section = "", .count = "num_layers"}, {0}};
static const struct family MT5ForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.shared.weight", .classifier = "classification_head.out_proj.weight", .ties = MT5ForSequenceClassification_tie, .layers = MT5ForSequenceClassification_layer_list};
static const struct tie MT5ForTokenClassification_tie[] = {
    {.copy = "transformer.encoder.embed_tokens.weight", .source = "transformer.shared.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_list MT5ForTokenClassification_layer_list[] = {
    {.prefix = "transformer.encoder.block.", .section = "", .count = "num_layers"}, {0}};
static const struct family MT5ForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.shared.weight", .classifier = "classifier.weight", .ties = MT5ForTokenClassification_tie, .layers = MT5ForTokenClassification_layer_list};
static const struct layer_key MuseGlimmerForConditionalGeneration_layer_key[] = {
    {.name = "layer_rope_theta", .pattern = "[10000.0, 10000.0, 10000.0, 0]", .period = 4},
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 4}, {0}};
static const struct layer_list MuseGlimmerForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MuseGlimmerForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key}, {0}};
static const struct family MuseGlimmerForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = MuseGlimmerForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list MuseGlimmerModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MuseGlimmerForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key}, {0}};
static const struct family MuseGlimmerModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = MuseGlimmerModel_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family MuseGlimmerAssistantModel_family = {.base_prefix = "model", .layers = MinistralModel_layer_list};
static const struct layer_list MuseGlimmerTextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = MuseGlimmerForConditionalGeneration_layer_key}, {0}};
static const struct family MuseGlimmerTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = MuseGlimmerTextModel_layer_list};
static const struct layer_key MuseSparkForConditionalGeneration_layer_key[] = {
    {.name = "layer_rope_theta", .pattern = "[500000.0, 0, 500000.0, 500000.0]", .period = 4},
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"full_attention\", \"sliding_attention\", \"sliding_attention\"]", .period = 4},
    {.name = "mlp_layer_types", .pattern = "[\"sparse\"]", .period = 1}, {0}};
static const struct layer_list MuseSparkForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MuseSparkForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family MuseSparkForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = MuseSparkForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list MuseSparkModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MuseSparkForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = FlintForCausalLM_layer_key},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family MuseSparkModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = MuseSparkModel_layer_list, .experts = Glm4vMoeModel_experts, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list MuseSparkTextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = MuseSparkForConditionalGeneration_layer_key}, {0}};
static const struct family MuseSparkTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = MuseSparkTextModel_layer_list, .experts = AfmoeModel_experts};
static const struct layer_list MusicgenForCausalLM_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family MusicgenForCausalLM_family = {.base_prefix = "model", .layers = MusicgenForCausalLM_layer_list};
static const struct layer_list MusicgenModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family MusicgenModel_family = {.base_prefix = "model", .layers = MusicgenModel_layer_list};
static const struct layer_list Nemotron3_5TranscribeForConditionalGeneration_layer_list[] = {
    {.prefix = "model.audio_tower.asr_encoder.layers.", .section = "audio_config.asr_config", .count = "num_hidden_layers"},
    {.prefix = "model.audio_tower.diarization_model.model.audio_tower.layers.", .section = "audio_config.diarization_config.audio_config", .count = "num_hidden_layers"},
    {.prefix = "model.word_timestamp_encoder.layers.", .section = "word_timestamp_config", .count = "num_hidden_layers"}, {0}};
static const struct experts Nemotron3_5TranscribeForConditionalGeneration_experts[] = {
    {.name = "model.language_model.layers.*.mixer.experts.up_proj"},
    {.name = "model.language_model.layers.*.mixer.experts.down_proj"}, {0}};
static const struct name_rule Nemotron3_5TranscribeForConditionalGeneration_name_rule[] = {
    {.from = LIST("^perception\\.encoder\\.asr_encoder\\."), .to = LIST("model.audio_tower.asr_encoder.")},
    {.from = LIST("^perception\\.encoder\\.diarization_model\\.encoder\\."), .to = LIST("model.audio_tower.diarization_model.model.audio_tower.")},
    {.from = LIST("^ctc_timestamp\\.decoder\\.transformer\\."), .to = LIST("model.word_timestamp_encoder.")},
    {.from = LIST("^ctc_timestamp\\.decoder\\.upsample\\."), .to = LIST("model.word_timestamp_encoder.upsampler.")},
    {.from = LIST("^ctc_timestamp\\.decoder\\.decoder_layers\\.0\\."), .to = LIST("word_timestamp_head.")},
    {.from = LIST("^perception\\.encoder\\.diarization_model\\.sortformer_modules\\.encoder_proj\\."), .to = LIST("model.audio_tower.diarization_model.model.proj.")},
    {.from = LIST("^perception\\.encoder\\.diarization_model\\.sortformer_modules\\.subpixel_upsample\\."), .to = LIST("model.audio_tower.diarization_model.model.upsampler.conv.")},
    {.from = LIST("^perception\\.encoder\\.diarization_model\\.sortformer_modules\\.first_hidden_to_hidden\\."), .to = LIST("model.audio_tower.diarization_model.classifier.dense.")},
    {.from = LIST("^perception\\.encoder\\.diarization_model\\.sortformer_modules\\.single_hidden_to_spks\\."), .to = LIST("model.audio_tower.diarization_model.classifier.out_proj.")},
    {.from = LIST("^perception\\.encoder\\.diarization_model\\.sortformer_modules\\.learnable_sil_emb(?!\\w)"), .to = LIST("model.audio_tower.diarization_model.silence_embeds")},
    {.from = LIST("^perception\\.encoder\\.asr_norm\\."), .to = LIST("model.audio_tower.asr_norm.")},
    {.from = LIST("^perception\\.encoder\\.diar_norm\\."), .to = LIST("model.audio_tower.speaker_norm.")},
    {.from = LIST("^perception\\.proj\\."), .to = LIST("model.multi_modal_projector.")},
    {.from = LIST("^llm\\.model\\.embed_tokens\\."), .to = LIST("model.language_model.embeddings.")},
    {.from = LIST("^llm\\.model\\.norm\\."), .to = LIST("model.language_model.norm_f.")},
    {.from = LIST("^llm\\.model\\.layers\\."), .to = LIST("model.language_model.layers.")},
    {.from = LIST("^llm\\.lm_head\\."), .to = LIST("lm_head.")},
    {.from = LIST("\\.pre_encode\\.proj\\."), .to = LIST(".embedder.projection.")},
    {.from = LIST("\\.embed_norm\\."), .to = LIST(".input_layer_norm.")},
    {.from = LIST("\\.final_norm\\."), .to = LIST(".layer_norm.")},
    {.from = LIST("\\.norm1\\."), .to = LIST(".layer_norm1.")},
    {.from = LIST("\\.norm2\\."), .to = LIST(".layer_norm2.")},
    {.from = LIST("\\.attn\\.out_proj\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.attn\\.q_norm\\."), .to = LIST(".self_attn.q_norm.")},
    {.from = LIST("\\.attn\\.k_norm\\."), .to = LIST(".self_attn.k_norm.")},
    {.from = LIST("\\.ffn\\.net\\.0\\."), .to = LIST(".mlp.fc1.")},
    {.from = LIST("\\.ffn\\.net\\.3\\."), .to = LIST(".mlp.fc2.")},
    {.from = LIST("\\.mixer\\._fp32_params\\.A_log(?!\\w)"), .to = LIST(".mixer.A_log")},
    {.from = LIST("\\.mixer\\._fp32_params\\.D(?!\\w)"), .to = LIST(".mixer.D")},
    {.from = LIST("\\.mixer\\._fp32_params\\.dt_bias(?!\\w)"), .to = LIST(".mixer.dt_bias")},
    {.from = LIST("\\.attn\\.w_qkv\\.weight(?!\\w)"), .to = LIST(".self_attn.q_proj.weight", ".self_attn.k_proj.weight", ".self_attn.v_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("\\.mixer\\.experts\\.gate_and_up_projs(?!\\w)"), .to = LIST(".mixer.experts.up_proj"), .conversion = CONVERT_TRANSPOSE},
    {.from = LIST("\\.mixer\\.experts\\.down_projs(?!\\w)"), .to = LIST(".mixer.experts.down_proj"), .conversion = CONVERT_TRANSPOSE}, {0}};
static const struct name_rule Nemotron3_5TranscribeForConditionalGeneration_name_rule_[] = {
    {.from = LIST("backbone."), .to = LIST("model.")},
    {.from = LIST("mixer.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mixer.experts.up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mixer.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mixer.experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules Nemotron3_5TranscribeForConditionalGeneration_scoped_rules[] = {
    {.rules = Nemotron3_5TranscribeForConditionalGeneration_name_rule},
    {.rules = Nemotron3_5TranscribeForConditionalGeneration_name_rule_, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Nemotron3_5TranscribeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embeddings.weight", .head = "lm_head.weight", .layers = Nemotron3_5TranscribeForConditionalGeneration_layer_list, .experts = Nemotron3_5TranscribeForConditionalGeneration_experts, .names = Nemotron3_5TranscribeForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Nemotron3_5TranscribeModel_layer_list[] = {
    {.prefix = "audio_tower.asr_encoder.layers.", .section = "audio_config.asr_config", .count = "num_hidden_layers"},
    {.prefix = "audio_tower.diarization_model.model.audio_tower.layers.", .section = "audio_config.diarization_config.audio_config", .count = "num_hidden_layers"},
    {.prefix = "word_timestamp_encoder.layers.", .section = "word_timestamp_config", .count = "num_hidden_layers"}, {0}};
static const struct experts Nemotron3_5TranscribeModel_experts[] = {
    {.name = "language_model.layers.*.mixer.experts.up_proj"},
    {.name = "language_model.layers.*.mixer.experts.down_proj"}, {0}};
static const struct family Nemotron3_5TranscribeModel_family = {.base_prefix = "model", .embedding = "language_model.embeddings.weight", .layers = Nemotron3_5TranscribeModel_layer_list, .experts = Nemotron3_5TranscribeModel_experts, .names = Nemotron3_5TranscribeForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Nemotron3_5TranscribeAudioModel_layer_list[] = {
    {.prefix = "asr_encoder.layers.", .section = "asr_config", .count = "num_hidden_layers"},
    {.prefix = "diarization_model.model.audio_tower.layers.", .section = "diarization_config.audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family Nemotron3_5TranscribeAudioModel_family = {.base_prefix = "model", .layers = Nemotron3_5TranscribeAudioModel_layer_list};
static const struct layer_list Nemotron3DiarizationModel_layer_list[] = {
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family Nemotron3DiarizationModel_family = {.base_prefix = "model", .layers = Nemotron3DiarizationModel_layer_list};
static const struct experts NemotronHForCausalLM_experts[] = {
    {.name = "model.layers.*.mixer.experts.up_proj"},
    {.name = "model.layers.*.mixer.experts.down_proj"}, {0}};
static const struct scoped_rules NemotronHForCausalLM_scoped_rules[] = {
    {.rules = Nemotron3_5TranscribeForConditionalGeneration_name_rule_}, {0}};
static const struct family NemotronHForCausalLM_family = {.base_prefix = "model", .embedding = "model.embeddings.weight", .head = "lm_head.weight", .experts = NemotronHForCausalLM_experts, .names = NemotronHForCausalLM_scoped_rules};
static const struct experts NemotronHModel_experts[] = {
    {.name = "layers.*.mixer.experts.up_proj"},
    {.name = "layers.*.mixer.experts.down_proj"}, {0}};
static const struct family NemotronHModel_family = {.base_prefix = "model", .embedding = "embeddings.weight", .experts = NemotronHModel_experts, .names = NemotronHForCausalLM_scoped_rules};
static const struct layer_list NemotronH_Omni_Reasoning_V3_layer_list[] = {
    {.prefix = "vision_model.encoder.layer.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct experts NemotronH_Omni_Reasoning_V3_experts[] = {
    {.name = "language_model.model.layers.*.mixer.experts.up_proj"},
    {.name = "language_model.model.layers.*.mixer.experts.down_proj"}, {0}};
static const struct name_rule NemotronH_Omni_Reasoning_V3_name_rule[] = {
    {.from = LIST("^mlp1\\.0\\."), .to = LIST("multi_modal_projector.layer_norm.")},
    {.from = LIST("^mlp1\\.1\\."), .to = LIST("multi_modal_projector.linear_1.")},
    {.from = LIST("^mlp1\\.3\\."), .to = LIST("multi_modal_projector.linear_2.")},
    {.from = LIST("^vision_projector\\.vision_final_layernorm\\."), .to = LIST("vision_final_layernorm.")},
    {.from = LIST("^sound_encoder\\.encoder\\."), .to = LIST("audio_tower.")},
    {.from = LIST("^sound_projection\\.norm\\."), .to = LIST("embed_audio.layer_norm.")},
    {.from = LIST("^sound_projection\\.linear1\\."), .to = LIST("embed_audio.linear_1.")},
    {.from = LIST("^sound_projection\\.linear2\\."), .to = LIST("embed_audio.linear_2.")}, {0}};
static const struct name_rule NemotronH_Omni_Reasoning_V3_name_rule_[] = {
    {.from = LIST("radio_model.model.patch_generator.video_embedder(?!\\w)"), .to = LIST("embeddings.video_patch_projection")},
    {.from = LIST("radio_model.model.patch_generator.embedder(?!\\w)"), .to = LIST("embeddings.patch_projection")},
    {.from = LIST("radio_model.model.patch_generator.pos_embed(?!\\w)"), .to = LIST("embeddings.position_embedding")},
    {.from = LIST("radio_model.model.patch_generator.cls_token.token(?!\\w)"), .to = LIST("embeddings.cls_register_token")},
    {.from = LIST("radio_model.model.blocks(?!\\w)"), .to = LIST("encoder.layer")},
    {.from = LIST("attn.proj(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("radio_model.input_conditioner(?!\\w)"), .to = LIST("input_conditioner")},
    {.from = LIST("radio_model.summary_idxs(?!\\w)"), .to = LIST("summary_idxs")},
    {.from = LIST("attn.qkv(?!\\w)"), .to = LIST("attention.q_proj", "attention.k_proj", "attention.v_proj"), .conversion = CONVERT_CHUNK}, {0}};
static const struct scoped_rules NemotronH_Omni_Reasoning_V3_scoped_rules[] = {
    {.rules = NemotronH_Omni_Reasoning_V3_name_rule},
    {.rules = Nemotron3_5TranscribeForConditionalGeneration_name_rule_, .scope = "language_model."},
    {.rules = NemotronH_Omni_Reasoning_V3_name_rule_, .scope = "vision_model."}, {0}};
static const struct family NemotronH_Omni_Reasoning_V3_family = {.base_prefix = "", .embedding = "language_model.model.embeddings.weight", .layers = NemotronH_Omni_Reasoning_V3_layer_list, .experts = NemotronH_Omni_Reasoning_V3_experts, .names = NemotronH_Omni_Reasoning_V3_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie NeoMMEForMaskedLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.embed_tokens.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "unembedding_projection.weight", .source = "model.embed_tokens.embedding_projection.weight", .section = "", .by_default = true}, {0}};
static const struct family NeoMMEForMaskedLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.word_embeddings.weight", .head = "lm_head.weight", .ties = NeoMMEForMaskedLM_tie, .layers = FlintForCausalLM_layer_list};
static const struct family NeoMMEModel_family = {.base_prefix = "model", .embedding = "embed_tokens.word_embeddings.weight", .layers = FlintModel_layer_list};
static const struct layer_list NeuCodecModel_layer_list[] = {
    {.prefix = "acoustic_decoder.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "semantic_encoder.encoder.layers.", .section = "semantic_model_config", .count = "num_hidden_layers"}, {0}};
static const struct family NeuCodecModel_family = {.base_prefix = "neucodec", .layers = NeuCodecModel_layer_list};
static const struct tie NomicBertForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.weight", .source = "nomic_bert.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list NomicBertForMaskedLM_layer_list[] = {
    {.prefix = "nomic_bert.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule NomicBertForMaskedLM_name_rule[] = {
    {.from = LIST("encoder.layers(?!\\w)"), .to = LIST("layers")},
    {.from = LIST("emb_ln(?!\\w)"), .to = LIST("embeddings.LayerNorm")},
    {.from = LIST("attn.out_proj(?!\\w)"), .to = LIST("self_attn.o_proj")},
    {.from = LIST("fc11(?!\\w)"), .to = LIST("up_proj")},
    {.from = LIST("fc12(?!\\w)"), .to = LIST("gate_proj")},
    {.from = LIST("fc2(?!\\w)"), .to = LIST("down_proj")},
    {.from = LIST("norm1(?!\\w)"), .to = LIST("post_attention_layernorm")},
    {.from = LIST("norm2(?!\\w)"), .to = LIST("post_mlp_layernorm")},
    {.from = LIST("attn.Wqkv(?!\\w)"), .to = LIST("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), .conversion = CONVERT_CHUNK},
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")}, {0}};
static const struct scoped_rules NomicBertForMaskedLM_scoped_rules[] = {
    {.rules = NomicBertForMaskedLM_name_rule}, {0}};
static const struct family NomicBertForMaskedLM_family = {.base_prefix = "nomic_bert", .embedding = "nomic_bert.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = NomicBertForMaskedLM_tie, .layers = NomicBertForMaskedLM_layer_list, .names = NomicBertForMaskedLM_scoped_rules};
static const struct family NomicBertModel_family = {.base_prefix = "nomic_bert", .embedding = "embeddings.word_embeddings.weight", .layers = ApertusModel_layer_list, .names = NomicBertForMaskedLM_scoped_rules};
static const struct family NomicBertForSequenceClassification_family = {.base_prefix = "nomic_bert", .embedding = "nomic_bert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = NomicBertForMaskedLM_layer_list, .names = NomicBertForMaskedLM_scoped_rules};
static const struct tie NystromformerForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.weight", .source = "nystromformer.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list NystromformerForMaskedLM_layer_list[] = {
    {.prefix = "nystromformer.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family NystromformerForMaskedLM_family = {.base_prefix = "nystromformer", .embedding = "nystromformer.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = NystromformerForMaskedLM_tie, .layers = NystromformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family NystromformerModel_family = {.base_prefix = "nystromformer", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family NystromformerForSequenceClassification_family = {.base_prefix = "nystromformer", .embedding = "nystromformer.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = NystromformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family NystromformerForTokenClassification_family = {.base_prefix = "nystromformer", .embedding = "nystromformer.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = NystromformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family NystromformerForQuestionAnswering_family = {.base_prefix = "nystromformer", .embedding = "nystromformer.embeddings.word_embeddings.weight", .layers = NystromformerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list OlmoHybridForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = MiniCPMOcrForConditionalGeneration_layer_key}, {0}};
static const struct name_rule OlmoHybridForCausalLM_name_rule[] = {
    {.from = LIST("attention_layer_norm(?!\\w)"), .to = LIST("input_layernorm")},
    {.from = LIST("feedforward_layer_norm(?!\\w)"), .to = LIST("post_attention_layernorm")},
    {.from = LIST("linear_attn.q_conv1d.weight(?!\\w)", "linear_attn.k_conv1d.weight(?!\\w)", "linear_attn.v_conv1d.weight(?!\\w)"), .to = LIST("linear_attn.conv1d.weight"), .conversion = CONVERT_JOIN}, {0}};
static const struct scoped_rules OlmoHybridForCausalLM_scoped_rules[] = {
    {.rules = OlmoHybridForCausalLM_name_rule}, {0}};
static const struct family OlmoHybridForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = OlmoHybridForCausalLM_layer_list, .names = OlmoHybridForCausalLM_scoped_rules};
static const struct layer_list OlmoHybridModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = MiniCPMOcrForConditionalGeneration_layer_key}, {0}};
static const struct family OlmoHybridModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = OlmoHybridModel_layer_list, .names = OlmoHybridForCausalLM_scoped_rules};
static const struct family OmniASRForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = GlmAsrForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family OmniASRModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = GlmAsrModel_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list OmniASRForCTC_layer_list[] = {
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family OmniASRForCTC_family = {.base_prefix = "model", .layers = OmniASRForCTC_layer_list};
static const struct tie OpenAIGPTLMHeadModel_tie[] = {
    {.copy = "lm_head.weight", .source = "transformer.tokens_embed.weight", .section = "", .by_default = true}, {0}};
static const struct family OpenAIGPTLMHeadModel_family = {.base_prefix = "transformer", .embedding = "transformer.tokens_embed.weight", .head = "lm_head.weight", .ties = OpenAIGPTLMHeadModel_tie, .layers = BloomForCausalLM_layer_list, .transposed = LIST("transformer.h.*.attn.c_attn.weight", "transformer.h.*.attn.c_proj.weight", "transformer.h.*.mlp.c_fc.weight", "transformer.h.*.mlp.c_proj.weight")};
static const struct family OpenAIGPTModel_family = {.base_prefix = "transformer", .embedding = "tokens_embed.weight", .layers = BloomModel_layer_list, .transposed = LIST("h.*.attn.c_attn.weight", "h.*.attn.c_proj.weight", "h.*.mlp.c_fc.weight", "h.*.mlp.c_proj.weight")};
static const struct family OpenAIGPTForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.tokens_embed.weight", .classifier = "score.weight", .layers = BloomForCausalLM_layer_list, .transposed = LIST("transformer.h.*.attn.c_attn.weight", "transformer.h.*.attn.c_proj.weight", "transformer.h.*.mlp.c_fc.weight", "transformer.h.*.mlp.c_proj.weight")};
static const struct family OpenAIPrivacyFilterModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AriaTextModel_experts};
static const struct family OpenAIPrivacyFilterForTokenClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list, .experts = AriaTextForCausalLM_experts};
static const struct family OPTForCausalLM_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = BartForCausalLM_tie, .layers = MusicgenForCausalLM_layer_list};
static const struct family OPTModel_family = {.base_prefix = "model", .embedding = "decoder.embed_tokens.weight", .layers = MusicgenModel_layer_list};
static const struct family OPTForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .classifier = "score.weight", .layers = MusicgenForCausalLM_layer_list};
static const struct family OPTForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .layers = MusicgenForCausalLM_layer_list};
static const struct layer_list Ovis2ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.transformer.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Ovis2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = Ovis2ForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Ovis2Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.transformer.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Ovis2Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Ovis2Model_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct tie Ovis2_5ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "model.language_model.embed_tokens.weight", .section = "", .stored = "llm.lm_head.weight"}, {0}};
static const struct layer_list Ovis2_5ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key}, {0}};
static const struct name_rule Ovis2_5ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^llm\\.model\\."), .to = LIST("model.language_model.")},
    {.from = LIST("^llm\\.lm_head\\."), .to = LIST("lm_head.")},
    {.from = LIST("^visual_tokenizer\\.vit\\.vision_model\\.embeddings\\."), .to = LIST("model.vision_tower.embeddings.")},
    {.from = LIST("^visual_tokenizer\\.vit\\.vision_model\\.encoder\\.layers\\."), .to = LIST("model.vision_tower.layers.")},
    {.from = LIST("^visual_tokenizer\\.vit\\.vision_model\\.post_layernorm\\."), .to = LIST("model.vision_tower.post_layernorm.")},
    {.from = LIST("^visual_tokenizer\\.head\\.0\\."), .to = LIST("model.multi_modal_projector.visual_tokenizer.linear.")},
    {.from = LIST("^visual_tokenizer\\.head\\.1\\."), .to = LIST("model.multi_modal_projector.visual_tokenizer.norm.")},
    {.from = LIST("^vte\\."), .to = LIST("model.vte.")},
    {.from = LIST("vte\\.weight(?!\\w)"), .to = LIST("multi_modal_projector.visual_embeddings_table.weight"), .conversion = CONVERT_TRANSPOSE},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Ovis2_5ForConditionalGeneration_scoped_rules[] = {
    {.rules = Ovis2_5ForConditionalGeneration_name_rule}, {0}};
static const struct family Ovis2_5ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Ovis2_5ForConditionalGeneration_tie, .layers = Ovis2_5ForConditionalGeneration_layer_list, .names = Ovis2_5ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Ovis2_5Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.layers.", .section = "vision_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key}, {0}};
static const struct family Ovis2_5Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Ovis2_5Model_layer_list, .names = Ovis2_5ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Ovis2_5VisionModel_family = {.base_prefix = "model", .embedding = "embeddings.patch_embedding.weight", .layers = Dots1Model_layer_list};
static const struct family Owlv2Model_family = {.base_prefix = "owlv2", .layers = Aimv2Model_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family OwlViTModel_family = {.base_prefix = "owlvit", .layers = Aimv2Model_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list PaddleOCRVLForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.visual.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule PaddleOCRVLForConditionalGeneration_name_rule[] = {
    {.from = LIST("^mlp_AR(?!\\w)"), .to = LIST("model.projector")},
    {.from = LIST("^visual(?!\\w)"), .to = LIST("model.visual")},
    {.from = LIST("^model(?!(\\.visual|\\.projector|\\.language_model))"), .to = LIST("model.language_model")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules PaddleOCRVLForConditionalGeneration_scoped_rules[] = {
    {.rules = PaddleOCRVLForConditionalGeneration_name_rule}, {0}};
static const struct family PaddleOCRVLForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = PaddleOCRVLForConditionalGeneration_layer_list, .names = PaddleOCRVLForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list PaddleOCRVLModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "visual.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family PaddleOCRVLModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = PaddleOCRVLModel_layer_list, .names = PaddleOCRVLForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family PaliGemmaForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AyaVisionForConditionalGeneration_tie, .layers = AriaForConditionalGeneration_layer_list, .names = AyaVisionForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct name_rule Glm4MoeForCausalLM_name_rule[] = {
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("^model\\.word_embeddings\\."), .to = LIST("model.embed_tokens.")},
    {.from = LIST("\\.attention\\."), .to = LIST(".self_attn.")},
    {.from = LIST("query_key_value(?!\\w)"), .to = LIST("q_proj", "k_proj", "v_proj"), .conversion = CONVERT_SPLIT},
    {.from = LIST("\\.self_attn\\.dense\\."), .to = LIST(".self_attn.o_proj.")},
    {.from = LIST("\\.self_attn\\.query_layernorm\\."), .to = LIST(".self_attn.q_norm.")},
    {.from = LIST("\\.self_attn\\.key_layernorm\\."), .to = LIST(".self_attn.k_norm.")},
    {.from = LIST("\\.mlp\\.gate\\.expert_bias(?!\\w)"), .to = LIST(".mlp.gate.e_score_correction_bias")}, {0}};
static const struct scoped_rules Glm4MoeForCausalLM_scoped_rules[] = {
    {.rules = Glm4MoeForCausalLM_name_rule}, {0}};
static const struct family Glm4MoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Glm4MoeForCausalLM_scoped_rules};
static const struct family Glm4MoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AfmoeModel_experts, .names = Glm4MoeForCausalLM_scoped_rules};
static const struct layer_list PatchTSMixerModel_layer_list[] = {
    {.prefix = "encoder.mlp_mixer_encoder.mixers.", .section = "", .count = "num_layers"}, {0}};
static const struct family PatchTSMixerModel_family = {.base_prefix = "model", .layers = PatchTSMixerModel_layer_list};
static const struct layer_list PeAudioModel_layer_list[] = {
    {.prefix = "text_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = ColModernVBertForRetrieval_layer_key},
    {.prefix = "audio_encoder.layers.", .section = "audio_config", .count = "num_hidden_layers"}, {0}};
static const struct family PeAudioModel_family = {.base_prefix = "audio_model", .layers = PeAudioModel_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family PeAudioEncoder_family = {.base_prefix = "audio_model.audio_encoder", .layers = ApertusModel_layer_list};
static const struct family PerceiverForMaskedLM_family = {.base_prefix = "perceiver"};
static const struct family PerceiverForImageClassificationLearned_family = {.base_prefix = "perceiver", .classifier = "perceiver.decoder.decoder.final_layer.weight"};
static const struct layer_list Phi4MultimodalForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "model.embed_tokens_extend.image_embed.img_processor.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "model.embed_tokens_extend.audio_embed.encoder.encoders.", .section = "audio_config", .count = "num_blocks"}, {0}};
static const struct family Phi4MultimodalForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Phi4MultimodalForCausalLM_layer_list};
static const struct layer_list Phi4MultimodalModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "embed_tokens_extend.image_embed.img_processor.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "embed_tokens_extend.audio_embed.encoder.encoders.", .section = "audio_config", .count = "num_blocks"}, {0}};
static const struct family Phi4MultimodalModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Phi4MultimodalModel_layer_list};
static const struct name_rule PhimoeForCausalLM_name_rule[] = {
    {.from = LIST(".block_sparse_moe."), .to = LIST(".mlp.")},
    {.from = LIST(".gate.weight(?!\\w)"), .to = LIST(".router.weight")},
    {.from = LIST(".experts.(\\d+)\\.w1.weight(?!\\w)", ".experts.(\\d+)\\.w3.weight(?!\\w)"), .to = LIST(".experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST(".experts.(\\d+)\\.w2.weight(?!\\w)"), .to = LIST(".experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules PhimoeForCausalLM_scoped_rules[] = {
    {.rules = PhimoeForCausalLM_name_rule}, {0}};
static const struct family PhimoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = PhimoeForCausalLM_scoped_rules};
static const struct family PhimoeModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ApertusModel_layer_list, .experts = AfmoeModel_experts, .names = PhimoeForCausalLM_scoped_rules};
static const struct family PhimoeForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = PhimoeForCausalLM_scoped_rules};
static const struct layer_list PI0ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.dit.layers.", .section = "dit_config", .count = "num_hidden_layers"},
    {.prefix = "model.vlm.vision_tower.encoder.layers.", .section = "vlm_config.vision_config", .count = "num_hidden_layers"},
    {.prefix = "model.vlm.language_model.layers.", .section = "vlm_config.text_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule PI0ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^model\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("state_proj(?!\\w)"), .to = LIST("embed_action_time.state_proj")},
    {.from = LIST("action_in_proj(?!\\w)"), .to = LIST("embed_action_time.action_in_proj")},
    {.from = LIST("action_time_mlp_in(?!\\w)"), .to = LIST("embed_action_time.action_time_mlp_in")},
    {.from = LIST("action_time_mlp_out(?!\\w)"), .to = LIST("embed_action_time.action_time_mlp_out")},
    {.from = LIST("^time_mlp_(in|out)"), .to = LIST("embed_action_time.time_mlp_\\1")},
    {.from = LIST("^paligemma_with_expert.paligemma.model(?!\\w)"), .to = LIST("model.vlm")},
    {.from = LIST("^paligemma_with_expert.gemma_expert.model(?!\\w)"), .to = LIST("model.dit")},
    {.from = LIST("^paligemma_with_expert.gemma_expert.lm_head(?!\\w)"), .to = LIST("model.dit.embed_tokens")},
    {.from = LIST("^paligemma_with_expert.paligemma.lm_head(?!\\w)"), .to = LIST("model.vlm.language_model.embed_tokens")}, {0}};
static const struct scoped_rules PI0ForConditionalGeneration_scoped_rules[] = {
    {.rules = PI0ForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = "vlm."},
    {.rules = AltCLIPModel_name_rule_, .scope = "vlm.vision_tower."}, {0}};
static const struct family PI0ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.vlm.language_model.embed_tokens.weight", .layers = PI0ForConditionalGeneration_layer_list, .names = PI0ForConditionalGeneration_scoped_rules};
static const struct layer_list PI0Model_layer_list[] = {
    {.prefix = "dit.layers.", .section = "dit_config", .count = "num_hidden_layers"},
    {.prefix = "vlm.vision_tower.encoder.layers.", .section = "vlm_config.vision_config", .count = "num_hidden_layers"},
    {.prefix = "vlm.language_model.layers.", .section = "vlm_config.text_config", .count = "num_hidden_layers"}, {0}};
static const struct family PI0Model_family = {.base_prefix = "model", .embedding = "vlm.language_model.embed_tokens.weight", .layers = PI0Model_layer_list, .names = PI0ForConditionalGeneration_scoped_rules};
static const struct tie Pix2StructForConditionalGeneration_tie[] = {
    {.copy = "decoder.lm_head.weight", .source = "decoder.embed_tokens.weight", .section = "text_config"}, {0}};
static const struct layer_list Pix2StructForConditionalGeneration_layer_list[] = {
    {.prefix = "decoder.layer.", .section = "text_config", .count = "num_layers"},
    {.prefix = "encoder.encoder.layer.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Pix2StructForConditionalGeneration_family = {.base_prefix = "", .embedding = "decoder.embed_tokens.weight", .head = "decoder.lm_head.weight", .ties = Pix2StructForConditionalGeneration_tie, .layers = Pix2StructForConditionalGeneration_layer_list, .text_prefix = "decoder.", .text_section = "text_config"};
static const struct name_rule PixioModel_name_rule[] = {
    {.from = LIST("encoder\\.layer\\."), .to = LIST("layers.")},
    {.from = LIST("attention.query(?!\\w)"), .to = LIST("q_proj")},
    {.from = LIST("attention.key(?!\\w)"), .to = LIST("k_proj")},
    {.from = LIST("attention.value(?!\\w)"), .to = LIST("v_proj")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("intermediate.dense(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("output.dense(?!\\w)"), .to = LIST("mlp.fc2")},
    {.from = LIST("norm1(?!\\w)"), .to = LIST("layernorm_before")},
    {.from = LIST("norm2(?!\\w)"), .to = LIST("layernorm_after")},
    {.from = LIST("^encoder\\."), .to = LIST("pixio.")}, {0}};
static const struct scoped_rules PixioModel_scoped_rules[] = {
    {.rules = PixioModel_name_rule}, {0}};
static const struct family PixioModel_family = {.base_prefix = "pixio", .layers = ApertusModel_layer_list, .names = PixioModel_scoped_rules};
static const struct family PixtralVisionModel_family = {.base_prefix = "vision_encoder", .embedding = "patch_conv.weight", .layers = ArceeForQuestionAnswering_layer_list};
static const struct family PocketTTSAudioTokenizerModel_family = {.base_prefix = "pocket_tts_audio_tokenizer", .layers = MimiModel_layer_list};
static const struct family PocketTTSAudioTokenizerDecoderModel_family = {.base_prefix = "decoder", .layers = MimiDecoderModel_layer_list};
static const struct family PocketTTSAudioTokenizerEncoderModel_family = {.base_prefix = "encoder", .layers = MimiEncoderModel_layer_list};
static const struct layer_list PoolFormerForImageClassification_layer_list[] = {
    {.prefix = "poolformer.encoder.patch_embeddings.", .section = "", .count = "num_encoder_blocks"},
    {.prefix = "poolformer.encoder.block.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct family PoolFormerForImageClassification_family = {.base_prefix = "poolformer", .classifier = "classifier.weight", .layers = PoolFormerForImageClassification_layer_list};
static const struct layer_list PoolFormerModel_layer_list[] = {
    {.prefix = "encoder.patch_embeddings.", .section = "", .count = "num_encoder_blocks"},
    {.prefix = "encoder.block.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct family PoolFormerModel_family = {.base_prefix = "poolformer", .layers = PoolFormerModel_layer_list};
static const struct family Pop2PianoForConditionalGeneration_family = {.base_prefix = "transformer", .embedding = "shared.weight", .head = "lm_head.weight", .ties = LongT5Model_tie, .layers = LongT5ForConditionalGeneration_layer_list};
static const struct tie PPDocLayoutV3Model_tie[] = {
    {.copy = "decoder.class_embed.bias", .source = "enc_score_head.bias", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.class_embed.weight", .source = "enc_score_head.weight", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.bbox_embed.layers.*.bias", .source = "enc_bbox_head.layers.*.bias", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.bbox_embed.layers.*.weight", .source = "enc_bbox_head.layers.*.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_list PPDocLayoutV3Model_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "decoder_order_head.", .section = "", .count = "decoder_layers"},
    {.prefix = "encoder.aifi.", .section = "", .count = "encoder_layers", .by_layer = DFineModel_layer_key}, {0}};
static const struct name_rule PPDocLayoutV3Model_name_rule[] = {
    {.from = LIST("out_proj(?!\\w)"), .to = LIST("o_proj")},
    {.from = LIST("layers.(\\d+).fc1(?!\\w)"), .to = LIST("layers.\\1.mlp.fc1")},
    {.from = LIST("layers.(\\d+).fc2(?!\\w)"), .to = LIST("layers.\\1.mlp.fc2")},
    {.from = LIST("encoder.encoder.(\\d+).layers(?!\\w)"), .to = LIST("encoder.aifi.\\1.layers")}, {0}};
static const struct scoped_rules PPDocLayoutV3Model_scoped_rules[] = {
    {.rules = PPDocLayoutV3Model_name_rule}, {0}};
static const struct family PPDocLayoutV3Model_family = {.base_prefix = "model", .classifier = "enc_score_head.weight", .ties = PPDocLayoutV3Model_tie, .layers = PPDocLayoutV3Model_layer_list, .names = PPDocLayoutV3Model_scoped_rules};
static const struct layer_list PPDocLayoutV4Model_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "decoder.bbox_embed.", .section = "", .count = "decoder_layers"},
    {.prefix = "decoder.class_embed.", .section = "", .count = "decoder_layers"},
    {.prefix = "decoder.successor_order_head.proj.", .section = "", .count = "decoder_layers"},
    {.prefix = "decoder.relative_order_head.proj.", .section = "", .count = "decoder_layers"},
    {.prefix = "encoder.aifi.", .section = "", .count = "encoder_layers", .by_layer = DFineModel_layer_key}, {0}};
static const struct name_rule PPDocLayoutV4Model_name_rule[] = {
    {.from = LIST("decoder_roor_order_head."), .to = LIST("decoder.successor_order_head.proj.")},
    {.from = LIST("decoder_roor_global_pointer."), .to = LIST("decoder.successor_order_head.global_pointer.")},
    {.from = LIST("decoder_order_head."), .to = LIST("decoder.relative_order_head.proj.")},
    {.from = LIST("decoder_global_pointer."), .to = LIST("decoder.relative_order_head.global_pointer.")},
    {.from = LIST("s2r_fusion.a(?!\\w)"), .to = LIST("decoder.relative_order_head.s2r_fusion.closure_weight")},
    {.from = LIST("out_proj(?!\\w)"), .to = LIST("o_proj")},
    {.from = LIST("layers.(\\d+).fc1(?!\\w)"), .to = LIST("layers.\\1.mlp.fc1")},
    {.from = LIST("layers.(\\d+).fc2(?!\\w)"), .to = LIST("layers.\\1.mlp.fc2")},
    {.from = LIST("encoder.encoder.(\\d+).layers(?!\\w)"), .to = LIST("encoder.aifi.\\1.layers")}, {0}};
static const struct scoped_rules PPDocLayoutV4Model_scoped_rules[] = {
    {.rules = PPDocLayoutV4Model_name_rule}, {0}};
static const struct family PPDocLayoutV4Model_family = {.base_prefix = "model", .classifier = "enc_score_head.weight", .layers = PPDocLayoutV4Model_layer_list, .names = PPDocLayoutV4Model_scoped_rules};
static const struct layer_list PPFormulaNetForConditionalGeneration_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "text_config", .count = "decoder_layers"},
    {.prefix = "model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family PPFormulaNetForConditionalGeneration_family = {.base_prefix = "model", .head = "lm_head.weight", .layers = PPFormulaNetForConditionalGeneration_layer_list, .text_prefix = "model.decoder.", .text_section = "text_config"};
static const struct family PPLCNetForImageClassification_family = {.base_prefix = "model", .classifier = "head.weight"};
static const struct tie ProphetNetForConditionalGeneration_tie[] = {
    {.copy = "lm_head.weight", .source = "prophetnet.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "prophetnet.encoder.word_embeddings.weight", .source = "prophetnet.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "prophetnet.decoder.word_embeddings.weight", .source = "prophetnet.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ProphetNetForConditionalGeneration_layer_list[] = {
    {.prefix = "prophetnet.decoder.layers.", .section = "", .count = "num_decoder_layers"},
    {.prefix = "prophetnet.encoder.layers.", .section = "", .count = "num_encoder_layers"}, {0}};
static const struct family ProphetNetForConditionalGeneration_family = {.base_prefix = "prophetnet", .embedding = "prophetnet.word_embeddings.weight", .head = "lm_head.weight", .ties = ProphetNetForConditionalGeneration_tie, .layers = ProphetNetForConditionalGeneration_layer_list};
static const struct tie ProphetNetForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "prophetnet.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "prophetnet.decoder.word_embeddings.weight", .source = "prophetnet.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ProphetNetForCausalLM_layer_list[] = {
    {.prefix = "prophetnet.decoder.layers.", .section = "", .count = "num_decoder_layers"}, {0}};
static const struct family ProphetNetForCausalLM_family = {.base_prefix = "prophetnet", .embedding = "prophetnet.decoder.word_embeddings.weight", .head = "lm_head.weight", .ties = ProphetNetForCausalLM_tie, .layers = ProphetNetForCausalLM_layer_list};
static const struct tie ProphetNetModel_tie[] = {
    {.copy = "encoder.word_embeddings.weight", .source = "word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "decoder.word_embeddings.weight", .source = "word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ProphetNetModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "num_decoder_layers"},
    {.prefix = "encoder.layers.", .section = "", .count = "num_encoder_layers"}, {0}};
static const struct family ProphetNetModel_family = {.base_prefix = "prophetnet", .embedding = "word_embeddings.weight", .ties = ProphetNetModel_tie, .layers = ProphetNetModel_layer_list};
static const struct layer_list PvtForImageClassification_layer_list[] = {
    {.prefix = "pvt.encoder.patch_embeddings.", .section = "", .count = "num_encoder_blocks"},
    {.prefix = "pvt.encoder.block.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct family PvtForImageClassification_family = {.base_prefix = "pvt", .classifier = "classifier.weight", .layers = PvtForImageClassification_layer_list};
static const struct family PvtModel_family = {.base_prefix = "pvt", .layers = PoolFormerModel_layer_list};
static const struct layer_list PvtV2ForImageClassification_layer_list[] = {
    {.prefix = "pvt_v2.encoder.layers.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct family PvtV2ForImageClassification_family = {.base_prefix = "pvt_v2", .classifier = "classifier.weight", .layers = PvtV2ForImageClassification_layer_list};
static const struct layer_list PvtV2Model_layer_list[] = {
    {.prefix = "encoder.layers.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct family PvtV2Model_family = {.base_prefix = "pvt_v2", .layers = PvtV2Model_layer_list};
static const struct name_rule QianfanOCRForConditionalGeneration_name_rule[] = {
    {.from = LIST("^vision_model\\."), .to = LIST("model.vision_tower.")},
    {.from = LIST("encoder\\.layers\\."), .to = LIST("layers.")},
    {.from = LIST("\\.ls1(?!\\w)"), .to = LIST(".lambda_1")},
    {.from = LIST("\\.ls2(?!\\w)"), .to = LIST(".lambda_2")},
    {.from = LIST("(layers\\.\\d+)\\.attn\\.proj\\."), .to = LIST("\\1.attention.projection_layer.")},
    {.from = LIST("\\.norm1\\."), .to = LIST(".layernorm_before.")},
    {.from = LIST("\\.norm2\\."), .to = LIST(".layernorm_after.")},
    {.from = LIST("\\.embeddings\\.class_embedding(?!\\w)"), .to = LIST(".embeddings.cls_token")},
    {.from = LIST("\\.embeddings\\.position_embedding(?!\\w)"), .to = LIST(".embeddings.position_embeddings")},
    {.from = LIST("\\.embeddings\\.patch_embedding\\."), .to = LIST(".embeddings.patch_embeddings.projection.")},
    {.from = LIST("^language_model\\.model\\."), .to = LIST("model.language_model.")},
    {.from = LIST("^language_model\\.lm_head\\."), .to = LIST("lm_head.")},
    {.from = LIST("^mlp1\\.0\\."), .to = LIST("model.multi_modal_projector.layer_norm.")},
    {.from = LIST("^mlp1\\.1\\."), .to = LIST("model.multi_modal_projector.linear_1.")},
    {.from = LIST("^mlp1\\.3\\."), .to = LIST("model.multi_modal_projector.linear_2.")},
    {.from = LIST("attn.qkv.weight(?!\\w)"), .to = LIST("attention.q_proj.weight", "attention.k_proj.weight", "attention.v_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("attn.qkv.bias(?!\\w)"), .to = LIST("attention.q_proj.bias", "attention.k_proj.bias", "attention.v_proj.bias"), .conversion = CONVERT_CHUNK},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules QianfanOCRForConditionalGeneration_scoped_rules[] = {
    {.rules = QianfanOCRForConditionalGeneration_name_rule}, {0}};
static const struct family QianfanOCRForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = GotOcr2ForConditionalGeneration_layer_list, .names = QianfanOCRForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family QianfanOCRModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = GotOcr2Model_layer_list, .names = QianfanOCRForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family QianfanOCRVisionModel_family = {.base_prefix = "vision_model", .layers = ApertusModel_layer_list};
static const struct family Qwen2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Dots1ForCausalLM_layer_list};
static const struct family Qwen2ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = Dots1ForCausalLM_layer_list};
static const struct layer_list Qwen2ForQuestionAnswering_layer_list[] = {
    {.prefix = "transformer.layers.", .section = "", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key}, {0}};
static const struct family Qwen2ForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embed_tokens.weight", .layers = Qwen2ForQuestionAnswering_layer_list};
static const struct tie Qwen2_5OmniForConditionalGeneration_tie[] = {
    {.copy = "thinker.lm_head.weight", .source = "thinker.model.language_model.embed_tokens.weight", .section = "thinker_config"}, {0}};
static const struct layer_list Qwen2_5OmniForConditionalGeneration_layer_list[] = {
    {.prefix = "thinker.model.language_model.layers.", .section = "thinker_config.text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "thinker.model.audio_tower.layers.", .section = "thinker_config.audio_config", .count = "encoder_layers"},
    {.prefix = "thinker.model.visual.blocks.", .section = "thinker_config.vision_config", .count = "depth"},
    {.prefix = "talker.model.layers.", .section = "talker_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "token2wav.code2wav_dit_model.transformer_blocks.", .section = "token2wav_config.dit_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Qwen2_5OmniForConditionalGeneration_name_rule[] = {
    {.from = LIST("^thinker\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("^audio_tower(?!\\w)"), .to = LIST("model.audio_tower")},
    {.from = LIST("^visual(?!\\w)"), .to = LIST("model.visual")},
    {.from = LIST("^model(?!\\.(language_model|visual|audio_tower))"), .to = LIST("model.language_model")}, {0}};
static const struct name_rule Qwen2_5OmniForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^thinker\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("^model\\.(?:(?!language_model\\.))(.+)"), .to = LIST("model.language_model.\\1")}, {0}};
static const struct scoped_rules Qwen2_5OmniForConditionalGeneration_scoped_rules[] = {
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule, .scope = "thinker."},
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule_, .scope = "thinker.model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen2_5OmniForConditionalGeneration_family = {.base_prefix = "model", .ties = Qwen2_5OmniForConditionalGeneration_tie, .layers = Qwen2_5OmniForConditionalGeneration_layer_list, .names = Qwen2_5OmniForConditionalGeneration_scoped_rules, .text_prefix = "thinker.model.language_model.", .text_section = "thinker_config.text_config"};
static const struct layer_list Qwen2_5OmniThinkerForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "encoder_layers"},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct scoped_rules Qwen2_5OmniThinkerForConditionalGeneration_scoped_rules[] = {
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule},
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen2_5OmniThinkerForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Qwen2_5OmniThinkerForConditionalGeneration_layer_list, .names = Qwen2_5OmniThinkerForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Qwen2_5OmniThinkerModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "encoder_layers"},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct name_rule Qwen2_5OmniThinkerModel_name_rule[] = {
    {.from = LIST("^thinker\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("^model\\.(?:(?!language_model\\.))(.+)"), .to = LIST("model.language_model.\\1")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Qwen2_5OmniThinkerModel_scoped_rules[] = {
    {.rules = Qwen2_5OmniThinkerModel_name_rule}, {0}};
static const struct family Qwen2_5OmniThinkerModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen2_5OmniThinkerModel_layer_list, .names = Qwen2_5OmniThinkerModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct scoped_rules Qwen2_5_VLForConditionalGeneration_scoped_rules[] = {
    {.rules = LlavaOnevision15ForConditionalGeneration_name_rule},
    {.rules = ColQwen2ForRetrieval_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen2_5_VLForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = LlavaOnevision15ForConditionalGeneration_layer_list, .names = Qwen2_5_VLForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct name_rule Qwen2_5_VLModel_name_rule[] = {
    {.from = LIST("^model\\.(?:(?!language_model\\.))(.+)"), .to = LIST("model.language_model.\\1")},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Qwen2_5_VLModel_scoped_rules[] = {
    {.rules = Qwen2_5_VLModel_name_rule}, {0}};
static const struct family Qwen2_5_VLModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = LlavaOnevision15Model_layer_list, .names = Qwen2_5_VLModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Qwen2AudioForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "encoder_layers"}, {0}};
static const struct family Qwen2AudioForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = Qwen2AudioForConditionalGeneration_layer_list, .names = AudioFlamingo3ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Qwen2AudioModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "encoder_layers"}, {0}};
static const struct family Qwen2AudioModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen2AudioModel_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Qwen2AudioEncoder_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family Qwen2AudioEncoder_family = {.base_prefix = "model", .embedding = "conv1.weight", .layers = Qwen2AudioEncoder_layer_list};
static const struct family Qwen2MoeForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = Dots1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family Qwen2MoeForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .layers = Dots1ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list Qwen3_5ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MiniCPMOcrForConditionalGeneration_layer_key},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Qwen3_5ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Qwen3_5ForConditionalGeneration_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Qwen3_5ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = OlmoHybridForCausalLM_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct layer_list Qwen3_5Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = MiniCPMOcrForConditionalGeneration_layer_key},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Qwen3_5Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen3_5Model_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Qwen3_5ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .classifier = "score.weight", .layers = Qwen3_5ForConditionalGeneration_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct name_rule Qwen3_5MoeForConditionalGeneration_name_rule[] = {
    {.from = LIST("^model\\.language_model\\.(.+)"), .to = LIST("model.\\1")},
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK}, {0}};
static const struct scoped_rules Qwen3_5MoeForConditionalGeneration_scoped_rules[] = {
    {.rules = Qwen3_5MoeForConditionalGeneration_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen3_5MoeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Qwen3_5ForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Qwen3_5MoeForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct scoped_rules Qwen3_5MoeForCausalLM_scoped_rules[] = {
    {.rules = Qwen3_5MoeForConditionalGeneration_name_rule}, {0}};
static const struct family Qwen3_5MoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = OlmoHybridForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Qwen3_5MoeForCausalLM_scoped_rules};
static const struct family Qwen3_5MoeModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen3_5Model_layer_list, .experts = Glm4vMoeModel_experts, .names = Qwen3_5MoeForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Qwen3_5MoeTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = OlmoHybridModel_layer_list, .experts = AfmoeModel_experts, .names = Qwen3_5MoeForCausalLM_scoped_rules};
static const struct family Qwen3_5TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = OlmoHybridModel_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct family Qwen3_5TextForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = OlmoHybridForCausalLM_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct family Qwen3ASRForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Cohere2VisionForConditionalGeneration_tie, .layers = Qwen2AudioForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Qwen3ASRModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen2AudioModel_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Qwen3ASRForTokenClassification_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .classifier = "score.weight", .layers = Qwen2AudioForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Qwen3ASREncoder_family = {.base_prefix = "model", .embedding = "conv2d1.weight", .layers = Qwen2AudioEncoder_layer_list};
static const struct experts Qwen3MoeForQuestionAnswering_experts[] = {
    {.name = "transformer.layers.*.mlp.experts.gate_up_proj"},
    {.name = "transformer.layers.*.mlp.experts.down_proj"}, {0}};
static const struct family Qwen3MoeForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embed_tokens.weight", .layers = ArceeForQuestionAnswering_layer_list, .experts = Qwen3MoeForQuestionAnswering_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family Qwen3NextForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = OlmoHybridForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family Qwen3NextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = OlmoHybridModel_layer_list, .experts = AfmoeModel_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct family Qwen3NextForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = OlmoHybridForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list Qwen3NextForQuestionAnswering_layer_list[] = {
    {.prefix = "transformer.layers.", .section = "", .count = "num_hidden_layers", .by_layer = MiniCPMOcrForConditionalGeneration_layer_key}, {0}};
static const struct family Qwen3NextForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embed_tokens.weight", .layers = Qwen3NextForQuestionAnswering_layer_list, .experts = Qwen3MoeForQuestionAnswering_experts, .names = AfmoeForCausalLM_scoped_rules};
static const struct layer_list Qwen3OmniMoeForConditionalGeneration_layer_list[] = {
    {.prefix = "thinker.model.language_model.layers.", .section = "thinker_config.text_config", .count = "num_hidden_layers"},
    {.prefix = "thinker.model.audio_tower.layers.", .section = "thinker_config.audio_config", .count = "encoder_layers"},
    {.prefix = "thinker.model.visual.blocks.", .section = "thinker_config.vision_config", .count = "depth"}, {0}};
static const struct experts Qwen3OmniMoeForConditionalGeneration_experts[] = {
    {.name = "thinker.model.language_model.layers.*.mlp.experts.gate_up_proj"},
    {.name = "thinker.model.language_model.layers.*.mlp.experts.down_proj"}, {0}};
static const struct scoped_rules Qwen3OmniMoeForConditionalGeneration_scoped_rules[] = {
    {.rules = AfmoeForCausalLM_name_rule},
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule, .scope = "thinker."},
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule_, .scope = "thinker.model."},
    {.rules = AfmoeForCausalLM_name_rule, .scope = "thinker.model.language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen3OmniMoeForConditionalGeneration_family = {.base_prefix = "model", .ties = Qwen2_5OmniForConditionalGeneration_tie, .layers = Qwen3OmniMoeForConditionalGeneration_layer_list, .experts = Qwen3OmniMoeForConditionalGeneration_experts, .names = Qwen3OmniMoeForConditionalGeneration_scoped_rules, .text_prefix = "thinker.model.language_model.", .text_section = "thinker_config.text_config"};
static const struct layer_list Qwen3OmniMoeThinkerForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.audio_tower.layers.", .section = "audio_config", .count = "encoder_layers"},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct scoped_rules Qwen3OmniMoeThinkerForConditionalGeneration_scoped_rules[] = {
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule},
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AfmoeForCausalLM_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen3OmniMoeThinkerForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Qwen3OmniMoeThinkerForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Qwen3OmniMoeThinkerForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Qwen3OmniMoeThinkerModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "audio_tower.layers.", .section = "audio_config", .count = "encoder_layers"},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct scoped_rules Qwen3OmniMoeThinkerModel_scoped_rules[] = {
    {.rules = Qwen2_5OmniForConditionalGeneration_name_rule_},
    {.rules = AfmoeForCausalLM_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen3OmniMoeThinkerModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen3OmniMoeThinkerModel_layer_list, .experts = Glm4vMoeModel_experts, .names = Qwen3OmniMoeThinkerModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct name_rule Qwen3VLMoeForConditionalGeneration_name_rule[] = {
    {.from = LIST("mlp.experts.gate_up_proj(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_FIT},
    {.from = LIST("mlp.experts.down_proj(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_FIT},
    {.from = LIST("^model\\.language_model\\.model(?!\\w)", "^language_model\\.model\\.model(?!\\w)"), .to = LIST("model.language_model")}, {0}};
static const struct scoped_rules Qwen3VLMoeForConditionalGeneration_scoped_rules[] = {
    {.rules = Qwen3VLMoeForConditionalGeneration_name_rule}, {0}};
static const struct family Qwen3VLMoeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Cosmos3OmniForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Qwen3VLMoeForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family Qwen3VLMoeModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Cosmos3OmniModel_layer_list, .experts = Glm4vMoeModel_experts, .names = Qwen3VLMoeForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_key Qwen4ForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"linear_attention\", \"linear_attention\", \"linear_attention\", \"indexed_attention\"]", .period = 4}, {0}};
static const struct layer_list Qwen4ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Qwen4ForConditionalGeneration_layer_key},
    {.prefix = "model.visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Qwen4ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Qwen4ForConditionalGeneration_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Qwen4ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = Qwen4ForConditionalGeneration_layer_key}, {0}};
static const struct family Qwen4ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Qwen4ForCausalLM_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct layer_list Qwen4Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Qwen4ForConditionalGeneration_layer_key},
    {.prefix = "visual.blocks.", .section = "vision_config", .count = "depth"}, {0}};
static const struct family Qwen4Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen4Model_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family Qwen4ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .classifier = "score.weight", .layers = Qwen4ForConditionalGeneration_layer_list, .names = MiniCPMOcrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct name_rule Qwen4MoeForConditionalGeneration_name_rule[] = {
    {.from = LIST("^model\\.language_model\\.(.+)"), .to = LIST("model.\\1")},
    {.from = LIST("mlp.experts.(\\d+)\\.gate_proj.weight(?!\\w)", "mlp.experts.(\\d+)\\.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("mlp.experts.(\\d+)\\.down_proj.weight(?!\\w)"), .to = LIST("mlp.experts.down_proj"), .conversion = CONVERT_STACK},
    {.from = LIST("ngram_embedding.shard_*.weight(?!\\w)"), .to = LIST("ngram_embedding.weight"), .conversion = CONVERT_OTHER}, {0}};
static const struct scoped_rules Qwen4MoeForConditionalGeneration_scoped_rules[] = {
    {.rules = Qwen4MoeForConditionalGeneration_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Qwen4MoeForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Qwen4ForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Qwen4MoeForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct scoped_rules Qwen4MoeForCausalLM_scoped_rules[] = {
    {.rules = Qwen4MoeForConditionalGeneration_name_rule}, {0}};
static const struct family Qwen4MoeForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = Qwen4ForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Qwen4MoeForCausalLM_scoped_rules};
static const struct family Qwen4MoeModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Qwen4Model_layer_list, .experts = Glm4vMoeModel_experts, .names = Qwen4MoeForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list Qwen4MoeTextModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = Qwen4ForConditionalGeneration_layer_key}, {0}};
static const struct family Qwen4MoeTextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Qwen4MoeTextModel_layer_list, .experts = AfmoeModel_experts, .names = Qwen4MoeForCausalLM_scoped_rules};
static const struct family Qwen4TextModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = Qwen4MoeTextModel_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct family Qwen4TextForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = Qwen4ForCausalLM_layer_list, .names = Apertus1p5TextForCausalLM_scoped_rules};
static const struct scoped_rules RadioModel_scoped_rules[] = {
    {.rules = NemotronH_Omni_Reasoning_V3_name_rule_}, {0}};
static const struct family RadioModel_family = {.base_prefix = "model", .layers = BertModel_layer_list, .names = RadioModel_scoped_rules};
static const struct layer_key ReformerForMaskedLM_layer_key[] = {
    {.name = "attn_layers", .pattern = "[\"local\", \"lsh\"]", .period = 2}, {0}};
static const struct layer_list ReformerForMaskedLM_layer_list[] = {
    {.prefix = "reformer.encoder.layers.", .section = "", .count = "num_hidden_layers", .by_layer = ReformerForMaskedLM_layer_key}, {0}};
static const struct family ReformerForMaskedLM_family = {.base_prefix = "reformer", .embedding = "reformer.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .layers = ReformerForMaskedLM_layer_list};
static const struct layer_list ReformerModel_layer_list[] = {
    {.prefix = "encoder.layers.", .section = "", .count = "num_hidden_layers", .by_layer = ReformerForMaskedLM_layer_key}, {0}};
static const struct family ReformerModel_family = {.base_prefix = "reformer", .embedding = "embeddings.word_embeddings.weight", .layers = ReformerModel_layer_list};
static const struct family ReformerForSequenceClassification_family = {.base_prefix = "reformer", .embedding = "reformer.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = ReformerForMaskedLM_layer_list};
static const struct family ReformerForQuestionAnswering_family = {.base_prefix = "reformer", .embedding = "reformer.embeddings.word_embeddings.weight", .layers = ReformerForMaskedLM_layer_list};
static const struct family RegNetForImageClassification_family = {.base_prefix = "regnet", .classifier = "classifier.1.weight"};
static const struct family RegNetModel_family = {.base_prefix = "regnet"};
static const struct layer_list RemBertForMaskedLM_layer_list[] = {
    {.prefix = "rembert.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family RemBertForMaskedLM_family = {.base_prefix = "rembert", .embedding = "rembert.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .layers = RemBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RemBertModel_family = {.base_prefix = "rembert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RemBertForSequenceClassification_family = {.base_prefix = "rembert", .embedding = "rembert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = RemBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RemBertForQuestionAnswering_family = {.base_prefix = "rembert", .embedding = "rembert.embeddings.word_embeddings.weight", .layers = RemBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family ResNetForImageClassification_family = {.base_prefix = "resnet", .classifier = "classifier.1.weight"};
static const struct family ResNetModel_family = {.base_prefix = "resnet"};
static const struct layer_list RfDetrModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "backbone.projector.projector_layer.bottlenecks.", .section = "", .count = "c2f_num_blocks"},
    {.prefix = "backbone.backbone.encoder.layer.", .section = "backbone_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule RfDetrModel_name_rule[] = {
    {.from = LIST("backbone.0.encoder.encoder(?!\\w)"), .to = LIST("backbone.backbone")},
    {.from = LIST("backbone.0.projector(?!\\w)"), .to = LIST("backbone.projector")},
    {.from = LIST("projector.stages.0.0.cv1.conv(?!\\w)"), .to = LIST("projector.projector_layer.conv1.conv")},
    {.from = LIST("projector.stages.0.0.cv1.bn(?!\\w)"), .to = LIST("projector.projector_layer.conv1.norm")},
    {.from = LIST("projector.stages.0.0.cv2.conv(?!\\w)"), .to = LIST("projector.projector_layer.conv2.conv")},
    {.from = LIST("projector.stages.0.0.cv2.bn(?!\\w)"), .to = LIST("projector.projector_layer.conv2.norm")},
    {.from = LIST("projector.stages.0.1(?!\\w)"), .to = LIST("projector.layer_norm")},
    {.from = LIST("projector.stages.0.0.m.(\\d+).cv1.conv(?!\\w)"), .to = LIST("projector.projector_layer.bottlenecks.\\1.conv1.conv")},
    {.from = LIST("projector.stages.0.0.m.(\\d+).cv1.bn(?!\\w)"), .to = LIST("projector.projector_layer.bottlenecks.\\1.conv1.norm")},
    {.from = LIST("projector.stages.0.0.m.(\\d+).cv2.conv(?!\\w)"), .to = LIST("projector.projector_layer.bottlenecks.\\1.conv2.conv")},
    {.from = LIST("projector.stages.0.0.m.(\\d+).cv2.bn(?!\\w)"), .to = LIST("projector.projector_layer.bottlenecks.\\1.conv2.norm")},
    {.from = LIST("transformer.decoder(?!\\w)"), .to = LIST("decoder")},
    {.from = LIST("decoder.layers.(\\d+).norm1(?!\\w)"), .to = LIST("decoder.layers.\\1.self_attn_layer_norm")},
    {.from = LIST("decoder.layers.(\\d+).norm2(?!\\w)"), .to = LIST("decoder.layers.\\1.cross_attn_layer_norm")},
    {.from = LIST("decoder.layers.(\\d+).linear1(?!\\w)"), .to = LIST("decoder.layers.\\1.mlp.fc1")},
    {.from = LIST("decoder.layers.(\\d+).linear2(?!\\w)"), .to = LIST("decoder.layers.\\1.mlp.fc2")},
    {.from = LIST("decoder.layers.(\\d+).norm3(?!\\w)"), .to = LIST("decoder.layers.\\1.layer_norm")},
    {.from = LIST("decoder.norm(?!\\w)"), .to = LIST("decoder.layernorm")},
    {.from = LIST("^transformer\\.enc_output_norm(?!\\w)"), .to = LIST("enc_output_norm")},
    {.from = LIST("^transformer\\.enc_output(?!\\w)"), .to = LIST("enc_output")},
    {.from = LIST("transformer.enc_out_class_embed(?!\\w)"), .to = LIST("enc_out_class_embed")},
    {.from = LIST("transformer.enc_out_bbox_embed(?!\\w)"), .to = LIST("enc_out_bbox_embed")},
    {.from = LIST("refpoint_embed\\.weight(?!\\w)"), .to = LIST("reference_point_embed.weight")},
    {.from = LIST("attention.attention.query(?!\\w)"), .to = LIST("attention.q_proj")},
    {.from = LIST("attention.attention.key(?!\\w)"), .to = LIST("attention.k_proj")},
    {.from = LIST("attention.attention.value(?!\\w)"), .to = LIST("attention.v_proj")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("self_attn.out_proj(?!\\w)"), .to = LIST("self_attn.o_proj")},
    {.from = LIST("self_attn.in_proj_bias(?!\\w)"), .to = LIST("self_attn.q_proj.bias", "self_attn.k_proj.bias", "self_attn.v_proj.bias"), .conversion = CONVERT_CHUNK},
    {.from = LIST("self_attn.in_proj_weight(?!\\w)"), .to = LIST("self_attn.q_proj.weight", "self_attn.k_proj.weight", "self_attn.v_proj.weight"), .conversion = CONVERT_CHUNK}, {0}};
static const struct scoped_rules RfDetrModel_scoped_rules[] = {
    {.rules = RfDetrModel_name_rule}, {0}};
static const struct family RfDetrModel_family = {.base_prefix = "model", .classifier = "enc_out_class_embed.0.weight", .layers = RfDetrModel_layer_list, .names = RfDetrModel_scoped_rules};
static const struct tie RobertaPreLayerNormForMaskedLM_tie[] = {
    {.copy = "lm_head.decoder.weight", .source = "roberta_prelayernorm.embeddings.word_embeddings.weight", .section = "", .by_default = true},
    {.copy = "lm_head.decoder.bias", .source = "lm_head.bias", .section = "", .by_default = true}, {0}};
static const struct layer_list RobertaPreLayerNormForMaskedLM_layer_list[] = {
    {.prefix = "roberta_prelayernorm.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family RobertaPreLayerNormForMaskedLM_family = {.base_prefix = "roberta_prelayernorm", .embedding = "roberta_prelayernorm.embeddings.word_embeddings.weight", .head = "lm_head.decoder.weight", .ties = RobertaPreLayerNormForMaskedLM_tie, .layers = RobertaPreLayerNormForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RobertaPreLayerNormModel_family = {.base_prefix = "roberta_prelayernorm", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RobertaPreLayerNormForSequenceClassification_family = {.base_prefix = "roberta_prelayernorm", .embedding = "roberta_prelayernorm.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = RobertaPreLayerNormForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RobertaPreLayerNormForTokenClassification_family = {.base_prefix = "roberta_prelayernorm", .embedding = "roberta_prelayernorm.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = RobertaPreLayerNormForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RobertaPreLayerNormForQuestionAnswering_family = {.base_prefix = "roberta_prelayernorm", .embedding = "roberta_prelayernorm.embeddings.word_embeddings.weight", .layers = RobertaPreLayerNormForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie RoCBertForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "roc_bert.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list RoCBertForMaskedLM_layer_list[] = {
    {.prefix = "roc_bert.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family RoCBertForMaskedLM_family = {.base_prefix = "roc_bert", .embedding = "roc_bert.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = RoCBertForMaskedLM_tie, .layers = RoCBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RoCBertModel_family = {.base_prefix = "roc_bert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RoCBertForSequenceClassification_family = {.base_prefix = "roc_bert", .embedding = "roc_bert.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = RoCBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RoCBertForQuestionAnswering_family = {.base_prefix = "roc_bert", .embedding = "roc_bert.embeddings.word_embeddings.weight", .layers = RoCBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie RoFormerForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "roformer.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list RoFormerForMaskedLM_layer_list[] = {
    {.prefix = "roformer.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family RoFormerForMaskedLM_family = {.base_prefix = "roformer", .embedding = "roformer.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = RoFormerForMaskedLM_tie, .layers = RoFormerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RoFormerModel_family = {.base_prefix = "roformer", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RoFormerForSequenceClassification_family = {.base_prefix = "roformer", .embedding = "roformer.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = RoFormerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RoFormerForTokenClassification_family = {.base_prefix = "roformer", .embedding = "roformer.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = RoFormerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family RoFormerForQuestionAnswering_family = {.base_prefix = "roformer", .embedding = "roformer.embeddings.word_embeddings.weight", .layers = RoFormerForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list RTDetrModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "encoder.aifi.", .section = "", .count = "encoder_layers", .by_layer = DFineModel_layer_key}, {0}};
static const struct family RTDetrModel_family = {.base_prefix = "model", .classifier = "enc_score_head.weight", .layers = RTDetrModel_layer_list, .names = PPDocLayoutV3Model_scoped_rules};
static const struct tie RwkvForCausalLM_tie[] = {
    {.copy = "head.weight", .source = "rwkv.embeddings.weight", .section = ""}, {0}};
static const struct layer_list RwkvForCausalLM_layer_list[] = {
    {.prefix = "rwkv.blocks.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family RwkvForCausalLM_family = {.base_prefix = "rwkv", .embedding = "rwkv.embeddings.weight", .head = "head.weight", .ties = RwkvForCausalLM_tie, .layers = RwkvForCausalLM_layer_list};
static const struct layer_list RwkvModel_layer_list[] = {
    {.prefix = "blocks.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family RwkvModel_family = {.base_prefix = "rwkv", .embedding = "embeddings.weight", .layers = RwkvModel_layer_list};
static const struct tie SamModel_tie[] = {
    {.copy = "prompt_encoder.shared_embedding.positional_embedding", .source = "shared_image_embedding.positional_embedding", .section = "", .by_default = true}, {0}};
static const struct layer_list SamModel_layer_list[] = {
    {.prefix = "mask_decoder.transformer.layers.", .section = "mask_decoder_config", .count = "num_hidden_layers"},
    {.prefix = "vision_encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family SamModel_family = {.base_prefix = "sam", .ties = SamModel_tie, .layers = SamModel_layer_list};
static const struct family Sam2Model_family = {.base_prefix = "sam2", .layers = EdgeTamModel_layer_list};
static const struct family Sam2HieraDetModel_family = {.base_prefix = "sam2"};
static const struct layer_list Sam2VideoModel_layer_list[] = {
    {.prefix = "memory_attention.layers.", .section = "", .count = "memory_attention_num_layers"},
    {.prefix = "memory_encoder.memory_fuser.layers.", .section = "", .count = "memory_fuser_num_layers"},
    {.prefix = "mask_decoder.transformer.layers.", .section = "mask_decoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family Sam2VideoModel_family = {.base_prefix = "sam2_video", .layers = Sam2VideoModel_layer_list};
static const struct layer_list Sam3Model_layer_list[] = {
    {.prefix = "text_encoder.text_model.encoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "detr_decoder.layers.", .section = "detr_decoder_config", .count = "num_layers"},
    {.prefix = "vision_encoder.backbone.layers.", .section = "vision_config.backbone_config", .count = "num_hidden_layers"},
    {.prefix = "geometry_encoder.layers.", .section = "geometry_encoder_config", .count = "num_layers"},
    {.prefix = "detr_encoder.layers.", .section = "detr_encoder_config", .count = "num_layers"}, {0}};
static const struct scoped_rules Sam3Model_scoped_rules[] = {
    {.rules = CLIPModel_name_rule, .scope = "text_encoder.text_model."}, {0}};
static const struct family Sam3Model_family = {.base_prefix = "detector_model", .layers = Sam3Model_layer_list, .names = Sam3Model_scoped_rules, .text_prefix = "text_encoder.", .text_section = "text_config"};
static const struct layer_list Sam3LiteTextModel_layer_list[] = {
    {.prefix = "text_encoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "detr_decoder.layers.", .section = "detr_decoder_config", .count = "num_layers"},
    {.prefix = "vision_encoder.backbone.layers.", .section = "vision_config.backbone_config", .count = "num_hidden_layers"},
    {.prefix = "geometry_encoder.layers.", .section = "geometry_encoder_config", .count = "num_layers"},
    {.prefix = "detr_encoder.layers.", .section = "detr_encoder_config", .count = "num_layers"}, {0}};
static const struct family Sam3LiteTextModel_family = {.base_prefix = "detector_model", .layers = Sam3LiteTextModel_layer_list, .text_prefix = "text_encoder.", .text_section = "text_config"};
static const struct layer_list Sam3TrackerModel_layer_list[] = {
    {.prefix = "mask_decoder.transformer.layers.", .section = "mask_decoder_config", .count = "num_hidden_layers"},
    {.prefix = "vision_encoder.backbone.layers.", .section = "vision_config.backbone_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Sam3TrackerModel_name_rule[] = {
    {.from = LIST("detector_model.vision_encoder.backbone."), .to = LIST("vision_encoder.backbone.")},
    {.from = LIST("tracker_neck."), .to = LIST("vision_encoder.neck.")},
    {.from = LIST("tracker_model.(.+)"), .to = LIST("\\1")}, {0}};
static const struct scoped_rules Sam3TrackerModel_scoped_rules[] = {
    {.rules = Sam3TrackerModel_name_rule}, {0}};
static const struct family Sam3TrackerModel_family = {.base_prefix = "sam3_tracker", .layers = Sam3TrackerModel_layer_list, .names = Sam3TrackerModel_scoped_rules};
static const struct layer_list Sam3TrackerVideoModel_layer_list[] = {
    {.prefix = "memory_attention.layers.", .section = "", .count = "memory_attention_num_layers"},
    {.prefix = "memory_encoder.memory_fuser.layers.", .section = "", .count = "memory_fuser_num_layers"},
    {.prefix = "mask_decoder.transformer.layers.", .section = "mask_decoder_config", .count = "num_hidden_layers"},
    {.prefix = "vision_encoder.backbone.layers.", .section = "vision_config.backbone_config", .count = "num_hidden_layers"}, {0}};
static const struct family Sam3TrackerVideoModel_family = {.base_prefix = "tracker_model", .layers = Sam3TrackerVideoModel_layer_list, .names = Sam3TrackerModel_scoped_rules};
static const struct layer_list Sam3VideoModel_layer_list[] = {
    {.prefix = "detector_model.detr_decoder.layers.", .section = "detector_config.detr_decoder_config", .count = "num_layers"},
    {.prefix = "tracker_model.mask_decoder.transformer.layers.", .section = "tracker_config.mask_decoder_config", .count = "num_hidden_layers"},
    {.prefix = "detector_model.vision_encoder.backbone.layers.", .section = "detector_config.vision_config.backbone_config", .count = "num_hidden_layers"},
    {.prefix = "detector_model.text_encoder.text_model.encoder.layers.", .section = "detector_config.text_config", .count = "num_hidden_layers"},
    {.prefix = "detector_model.geometry_encoder.layers.", .section = "detector_config.geometry_encoder_config", .count = "num_layers"},
    {.prefix = "detector_model.detr_encoder.layers.", .section = "detector_config.detr_encoder_config", .count = "num_layers"},
    {.prefix = "tracker_model.memory_attention.layers.", .section = "tracker_config", .count = "memory_attention_num_layers"},
    {.prefix = "tracker_model.memory_encoder.memory_fuser.layers.", .section = "tracker_config", .count = "memory_fuser_num_layers"}, {0}};
static const struct scoped_rules Sam3VideoModel_scoped_rules[] = {
    {.rules = CLIPModel_name_rule, .scope = "detector_model.text_encoder.text_model."},
    {.rules = Sam3TrackerModel_name_rule, .scope = "tracker_model."}, {0}};
static const struct family Sam3VideoModel_family = {.base_prefix = "sam3_video", .layers = Sam3VideoModel_layer_list, .names = Sam3VideoModel_scoped_rules};
static const struct layer_list Sam3VisionModel_layer_list[] = {
    {.prefix = "backbone.layers.", .section = "backbone_config", .count = "num_hidden_layers"}, {0}};
static const struct family Sam3VisionModel_family = {.base_prefix = "sam3", .layers = Sam3VisionModel_layer_list};
static const struct family Sam3ViTModel_family = {.base_prefix = "sam3", .layers = ApertusModel_layer_list};
static const struct family SamHQModel_family = {.base_prefix = "sam_hq", .ties = SamModel_tie, .layers = SamModel_layer_list};
static const struct layer_list SamHQVisionModel_layer_list[] = {
    {.prefix = "vision_encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family SamHQVisionModel_family = {.base_prefix = "sam_hq", .layers = SamHQVisionModel_layer_list};
static const struct family SamVisionModel_family = {.base_prefix = "sam", .layers = SamHQVisionModel_layer_list};
static const struct layer_key Sapiens2Model_layer_key[] = {
    {.name = "num_key_value_heads_per_layer"}, {0}};
static const struct layer_list Sapiens2Model_layer_list[] = {
    {.prefix = "model.layer.", .section = "", .count = "num_hidden_layers", .by_layer = Sapiens2Model_layer_key}, {0}};
static const struct name_rule Sapiens2Model_name_rule[] = {
    {.from = LIST("^cls_token(?!\\w)"), .to = LIST("embeddings.cls_token")},
    {.from = LIST("^storage_tokens(?!\\w)"), .to = LIST("embeddings.register_tokens")},
    {.from = LIST("^patch_embed\\.projection\\."), .to = LIST("embeddings.patch_embeddings.")},
    {.from = LIST("blocks\\.(\\d+)\\."), .to = LIST("model.layer.\\1.")},
    {.from = LIST("attn\\.proj\\."), .to = LIST("attention.o_proj.")},
    {.from = LIST("attn\\.wq\\."), .to = LIST("attention.q_proj.")},
    {.from = LIST("attn\\.wk\\."), .to = LIST("attention.k_proj.")},
    {.from = LIST("attn\\.wv\\."), .to = LIST("attention.v_proj.")},
    {.from = LIST("attn\\.q_norm\\."), .to = LIST("attention.q_norm.")},
    {.from = LIST("attn\\.k_norm\\."), .to = LIST("attention.k_norm.")},
    {.from = LIST("attn\\.gamma\\.weight(?!\\w)"), .to = LIST("layer_scale1.lambda1")},
    {.from = LIST("ffn\\.w3\\."), .to = LIST("mlp.down_proj.")},
    {.from = LIST("\\.ln1\\."), .to = LIST(".norm1.")},
    {.from = LIST("\\.ln2\\."), .to = LIST(".norm2.")},
    {.from = LIST("^ln1\\."), .to = LIST("norm.")},
    {.from = LIST("ffn\\.w12\\.weight(?!\\w)"), .to = LIST("mlp.gate_proj.weight", "mlp.up_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("ffn\\.w12\\.bias(?!\\w)"), .to = LIST("mlp.gate_proj.bias", "mlp.up_proj.bias"), .conversion = CONVERT_CHUNK}, {0}};
static const struct scoped_rules Sapiens2Model_scoped_rules[] = {
    {.rules = Sapiens2Model_name_rule}, {0}};
static const struct family Sapiens2Model_family = {.base_prefix = "model", .embedding = "embeddings.patch_embeddings.weight", .layers = Sapiens2Model_layer_list, .names = Sapiens2Model_scoped_rules};
static const struct family Glm4MoeForCausalLM_family_ = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = AfmoeForCausalLM_tie, .layers = ApertusForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts, .names = Glm4MoeForCausalLM_scoped_rules};
static const struct tie SeamlessM4TForTextToText_tie[] = {
    {.copy = "lm_head.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "text_encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "text_decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list SeamlessM4TForTextToText_layer_list[] = {
    {.prefix = "text_decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "text_encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family SeamlessM4TForTextToText_family = {.base_prefix = "seamless_m4t", .embedding = "text_decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = SeamlessM4TForTextToText_tie, .layers = SeamlessM4TForTextToText_layer_list};
static const struct tie SeamlessM4TForSpeechToText_tie[] = {
    {.copy = "lm_head.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "text_decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list SeamlessM4TForSpeechToText_layer_list[] = {
    {.prefix = "text_decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "speech_encoder.encoder.layers.", .section = "", .count = "speech_encoder_layers"},
    {.prefix = "speech_encoder.adapter.layers.", .section = "", .count = "num_adapter_layers"}, {0}};
static const struct family SeamlessM4TForSpeechToText_family = {.base_prefix = "seamless_m4t", .embedding = "text_decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = SeamlessM4TForSpeechToText_tie, .layers = SeamlessM4TForSpeechToText_layer_list};
static const struct tie SeamlessM4TModel_tie[] = {
    {.copy = "lm_head.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "text_encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "text_decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true},
    {.copy = "t2u_model.lm_head.weight", .source = "t2u_model.model.decoder.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list SeamlessM4TModel_layer_list[] = {
    {.prefix = "text_decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "t2u_model.model.decoder.layers.", .section = "", .count = "t2u_decoder_layers"},
    {.prefix = "text_encoder.layers.", .section = "", .count = "encoder_layers"},
    {.prefix = "speech_encoder.encoder.layers.", .section = "", .count = "speech_encoder_layers"},
    {.prefix = "speech_encoder.adapter.layers.", .section = "", .count = "num_adapter_layers"},
    {.prefix = "t2u_model.model.encoder.layers.", .section = "", .count = "t2u_encoder_layers"}, {0}};
static const struct family SeamlessM4TModel_family = {.base_prefix = "seamless_m4t", .embedding = "text_decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = SeamlessM4TModel_tie, .layers = SeamlessM4TModel_layer_list};
static const struct family SeamlessM4Tv2ForTextToText_family = {.base_prefix = "seamless_m4t_v2", .embedding = "text_decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = SeamlessM4TForTextToText_tie, .layers = SeamlessM4TForTextToText_layer_list};
static const struct family SeamlessM4Tv2ForSpeechToText_family = {.base_prefix = "seamless_m4t_v2", .embedding = "text_decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = SeamlessM4TForSpeechToText_tie, .layers = SeamlessM4TForSpeechToText_layer_list};
static const struct family SeamlessM4Tv2Model_family = {.base_prefix = "seamless_m4t_v2", .embedding = "text_decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = SeamlessM4TModel_tie, .layers = SeamlessM4TModel_layer_list};
static const struct layer_list SegformerForImageClassification_layer_list[] = {
    {.prefix = "segformer.stages.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct name_rule SegformerForImageClassification_name_rule[] = {
    {.from = LIST("encoder.patch_embeddings.(\\d+)."), .to = LIST("stages.\\1.patch_embeddings.")},
    {.from = LIST("encoder.block.(\\d+)."), .to = LIST("stages.\\1.blocks.")},
    {.from = LIST("encoder.layer_norm.(\\d+)"), .to = LIST("stages.\\1.layer_norm")},
    {.from = LIST("attention.self.query(?!\\w)"), .to = LIST("attention.q_proj")},
    {.from = LIST("attention.self.key(?!\\w)"), .to = LIST("attention.k_proj")},
    {.from = LIST("attention.self.value(?!\\w)"), .to = LIST("attention.v_proj")},
    {.from = LIST("attention.self.sr(?!\\w)"), .to = LIST("attention.sequence_reduction.sequence_reduction")},
    {.from = LIST("attention.self.layer_norm(?!\\w)"), .to = LIST("attention.sequence_reduction.layer_norm")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("mlp.dense1(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("mlp.dense2(?!\\w)"), .to = LIST("mlp.fc2")},
    {.from = LIST("layer_norm_1(?!\\w)"), .to = LIST("layernorm_before")},
    {.from = LIST("layer_norm_2(?!\\w)"), .to = LIST("layernorm_after")}, {0}};
static const struct scoped_rules SegformerForImageClassification_scoped_rules[] = {
    {.rules = SegformerForImageClassification_name_rule, .scope = ""}, {0}};
static const struct family SegformerForImageClassification_family = {.base_prefix = "segformer", .classifier = "classifier.weight", .layers = SegformerForImageClassification_layer_list, .names = SegformerForImageClassification_scoped_rules};
static const struct layer_list SegformerModel_layer_list[] = {
    {.prefix = "stages.", .section = "", .count = "num_encoder_blocks"}, {0}};
static const struct scoped_rules SegformerModel_scoped_rules[] = {
    {.rules = SegformerForImageClassification_name_rule}, {0}};
static const struct family SegformerModel_family = {.base_prefix = "segformer", .layers = SegformerModel_layer_list, .names = SegformerModel_scoped_rules};
static const struct layer_key SEWForCTC_layer_key[] = {
    {.name = "conv_dim"},
    {.name = "conv_kernel"},
    {.name = "conv_stride"}, {0}};
static const struct layer_list SEWForCTC_layer_list[] = {
    {.prefix = "sew.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = SEWForCTC_layer_key},
    {.prefix = "sew.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family SEWForCTC_family = {.base_prefix = "sew", .layers = SEWForCTC_layer_list, .names = BarkModel_scoped_rules};
static const struct family SEWForSequenceClassification_family = {.base_prefix = "sew", .classifier = "classifier.weight", .layers = SEWForCTC_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list SEWModel_layer_list[] = {
    {.prefix = "feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = SEWForCTC_layer_key},
    {.prefix = "encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family SEWModel_family = {.base_prefix = "sew", .layers = SEWModel_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list SEWDForCTC_layer_list[] = {
    {.prefix = "sew_d.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = SEWForCTC_layer_key},
    {.prefix = "sew_d.encoder.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule SEWDForCTC_name_rule[] = {
    {.from = LIST("LayerNorm.gamma(?!\\w)"), .to = LIST("LayerNorm.weight")},
    {.from = LIST("LayerNorm.beta(?!\\w)"), .to = LIST("LayerNorm.bias")},
    {.from = LIST(".weight_g(?!\\w)"), .to = LIST(".parametrizations.weight.original0")},
    {.from = LIST(".weight_v(?!\\w)"), .to = LIST(".parametrizations.weight.original1")}, {0}};
static const struct scoped_rules SEWDForCTC_scoped_rules[] = {
    {.rules = SEWDForCTC_name_rule}, {0}};
static const struct family SEWDForCTC_family = {.base_prefix = "sew_d", .layers = SEWDForCTC_layer_list, .names = SEWDForCTC_scoped_rules};
static const struct family SEWDForSequenceClassification_family = {.base_prefix = "sew_d", .classifier = "classifier.weight", .layers = SEWDForCTC_layer_list, .names = SEWDForCTC_scoped_rules};
static const struct layer_list SEWDModel_layer_list[] = {
    {.prefix = "feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = SEWForCTC_layer_key},
    {.prefix = "encoder.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family SEWDModel_family = {.base_prefix = "sew_d", .layers = SEWDModel_layer_list, .names = SEWDForCTC_scoped_rules};
static const struct tie ShieldGemma2ForImageClassification_tie[] = {
    {.copy = "model.lm_head.weight", .source = "model.model.language_model.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list ShieldGemma2ForImageClassification_layer_list[] = {
    {.prefix = "model.model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "model.model.vision_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule ShieldGemma2ForImageClassification_name_rule[] = {
    {.from = LIST("^model\\.(?:(?!model\\.))(.+)"), .to = LIST("model.model.\\1")}, {0}};
static const struct scoped_rules ShieldGemma2ForImageClassification_scoped_rules[] = {
    {.rules = ShieldGemma2ForImageClassification_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = "model."},
    {.rules = AltCLIPModel_name_rule_, .scope = "model.vision_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family ShieldGemma2ForImageClassification_family = {.base_prefix = "model", .embedding = "model.model.language_model.embed_tokens.weight", .ties = ShieldGemma2ForImageClassification_tie, .layers = ShieldGemma2ForImageClassification_layer_list, .names = ShieldGemma2ForImageClassification_scoped_rules, .text_prefix = "model.model.language_model.", .text_section = "text_config"};
static const struct family SiglipForImageClassification_family = {.base_prefix = "siglip", .embedding = "vision_model.embeddings.patch_embedding.weight", .classifier = "classifier.weight", .layers = CLIPForImageClassification_layer_list, .names = CLIPForImageClassification_scoped_rules};
static const struct family SiglipModel_family = {.base_prefix = "siglip", .embedding = "text_model.embeddings.token_embedding.weight", .layers = Aimv2Model_layer_list, .names = CLIPModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family Siglip2ForImageClassification_family = {.base_prefix = "siglip2", .embedding = "vision_model.embeddings.patch_embedding.weight", .classifier = "classifier.weight", .layers = CLIPForImageClassification_layer_list, .names = CLIPForImageClassification_scoped_rules};
static const struct family Siglip2Model_family = {.base_prefix = "siglip2", .embedding = "text_model.embeddings.token_embedding.weight", .layers = Aimv2Model_layer_list, .names = CLIPModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_key SmolLM3ForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\"]", .period = 1},
    {.name = "no_rope_layers", .pattern = "[1, 1, 1, 0]", .period = 4}, {0}};
static const struct layer_list SmolLM3ForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = SmolLM3ForCausalLM_layer_key}, {0}};
static const struct family SmolLM3ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = SmolLM3ForCausalLM_layer_list};
static const struct layer_list SmolLM3Model_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = SmolLM3ForCausalLM_layer_key}, {0}};
static const struct family SmolLM3Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = SmolLM3Model_layer_list};
static const struct family SmolLM3ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .layers = SmolLM3ForCausalLM_layer_list};
static const struct layer_list SmolLM3ForQuestionAnswering_layer_list[] = {
    {.prefix = "transformer.layers.", .section = "", .count = "num_hidden_layers", .by_layer = SmolLM3ForCausalLM_layer_key}, {0}};
static const struct family SmolLM3ForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embed_tokens.weight", .layers = SmolLM3ForQuestionAnswering_layer_list};
static const struct family Speech2TextForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "lm_head.weight", .ties = BartForCausalLM_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct family Speech2TextModel_family = {.base_prefix = "model", .embedding = "decoder.embed_tokens.weight", .layers = BartModel_layer_list};
static const struct tie SpeechT5ForSpeechToText_tie[] = {
    {.copy = "text_decoder_postnet.lm_head.weight", .source = "speecht5.decoder.prenet.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list SpeechT5ForSpeechToText_layer_list[] = {
    {.prefix = "speecht5.decoder.wrapped_decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "speecht5.encoder.prenet.feature_encoder.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "speecht5.encoder.wrapped_encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family SpeechT5ForSpeechToText_family = {.base_prefix = "speecht5", .embedding = "speecht5.decoder.prenet.embed_tokens.weight", .head = "text_decoder_postnet.lm_head.weight", .ties = SpeechT5ForSpeechToText_tie, .layers = SpeechT5ForSpeechToText_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list SpeechT5Model_layer_list[] = {
    {.prefix = "decoder.wrapped_decoder.layers.", .section = "", .count = "decoder_layers"},
    {.prefix = "encoder.wrapped_encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family SpeechT5Model_family = {.base_prefix = "speecht5", .layers = SpeechT5Model_layer_list};
static const struct layer_list SplinterForPreTraining_layer_list[] = {
    {.prefix = "splinter.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family SplinterForPreTraining_family = {.base_prefix = "splinter", .embedding = "splinter.embeddings.word_embeddings.weight", .layers = SplinterForPreTraining_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family SplinterModel_family = {.base_prefix = "splinter", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie SqueezeBertForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "transformer.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list SqueezeBertForMaskedLM_layer_list[] = {
    {.prefix = "transformer.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family SqueezeBertForMaskedLM_family = {.base_prefix = "transformer", .embedding = "transformer.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = SqueezeBertForMaskedLM_tie, .layers = SqueezeBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family SqueezeBertModel_family = {.base_prefix = "transformer", .embedding = "embeddings.word_embeddings.weight", .layers = Aimv2VisionModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family SqueezeBertForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = SqueezeBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family SqueezeBertForQuestionAnswering_family = {.base_prefix = "transformer", .embedding = "transformer.embeddings.word_embeddings.weight", .layers = SqueezeBertForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_key Step3p7ForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"full_attention\"]", .period = 1},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list Step3p7ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Step3p7ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_model.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Step3p7ForConditionalGeneration_name_rule[] = {
    {.from = LIST("^vision_model\\."), .to = LIST("model.vision_model.")},
    {.from = LIST("^vit_large_projector\\."), .to = LIST("model.multi_modal_projector.")},
    {.from = LIST("^model\\.embed_tokens\\."), .to = LIST("model.language_model.embed_tokens.")},
    {.from = LIST("^model\\.layers\\."), .to = LIST("model.language_model.layers.")},
    {.from = LIST("^model\\.norm\\."), .to = LIST("model.language_model.norm.")},
    {.from = LIST("\\.moe\\.gate\\.weight(?!\\w)"), .to = LIST(".mlp.gate.weight")},
    {.from = LIST("\\.moe\\.router_bias(?!\\w)"), .to = LIST(".mlp.gate.e_score_correction_bias")},
    {.from = LIST("\\.moe\\.down_proj\\.weight(?!\\w)"), .to = LIST(".mlp.experts.down_proj")},
    {.from = LIST("\\.moe\\.down_proj\\.weight_scale_inv(?!\\w)"), .to = LIST(".mlp.experts.down_proj_scale_inv")},
    {.from = LIST("\\.share_expert\\."), .to = LIST(".mlp.shared_experts.")},
    {.from = LIST("moe.gate_proj.weight(?!\\w)", "moe.up_proj.weight(?!\\w)"), .to = LIST("mlp.experts.gate_up_proj"), .conversion = CONVERT_OTHER}, {0}};
static const struct name_rule Step3p7ForConditionalGeneration_name_rule_[] = {
    {.from = LIST("^conv1\\.weight(?!\\w)"), .to = LIST("embeddings.patch_embedding.weight")},
    {.from = LIST("^positional_embedding(?!\\w)"), .to = LIST("embeddings.position_embedding.weight")},
    {.from = LIST("^transformer\\.resblocks\\."), .to = LIST("layers.")},
    {.from = LIST("^ln_pre\\."), .to = LIST("pre_layernorm.")},
    {.from = LIST("^vit_downsampler1\\."), .to = LIST("downsampler1.")},
    {.from = LIST("^vit_downsampler2\\."), .to = LIST("downsampler2.")},
    {.from = LIST("\\.ls_1\\.gamma(?!\\w)"), .to = LIST(".lambda_1")},
    {.from = LIST("\\.ls_2\\.gamma(?!\\w)"), .to = LIST(".lambda_2")},
    {.from = LIST("\\.mlp\\.c_fc\\."), .to = LIST(".mlp.fc1.")},
    {.from = LIST("\\.mlp\\.c_proj\\."), .to = LIST(".mlp.fc2.")},
    {.from = LIST("\\.attn\\."), .to = LIST(".self_attn.")},
    {.from = LIST("\\.ln_1\\."), .to = LIST(".layernorm_before.")},
    {.from = LIST("\\.ln_2\\."), .to = LIST(".layernorm_after.")},
    {.from = LIST("attn\\.in_proj_weight(?!\\w)"), .to = LIST("attn.q_proj.weight", "attn.k_proj.weight", "attn.v_proj.weight"), .conversion = CONVERT_OTHER},
    {.from = LIST("attn\\.in_proj_bias(?!\\w)"), .to = LIST("attn.q_proj.bias", "attn.k_proj.bias", "attn.v_proj.bias"), .conversion = CONVERT_OTHER}, {0}};
static const struct scoped_rules Step3p7ForConditionalGeneration_scoped_rules[] = {
    {.rules = Step3p7ForConditionalGeneration_name_rule},
    {.rules = Step3p7ForConditionalGeneration_name_rule_, .scope = "vision_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family Step3p7ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = Step3p7ForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = Step3p7ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Step3p7Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = Step3p7ForConditionalGeneration_layer_key},
    {.prefix = "vision_model.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family Step3p7Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = Step3p7Model_layer_list, .experts = Glm4vMoeModel_experts, .names = Step3p7ForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family SwiftFormerForImageClassification_family = {.base_prefix = "swiftformer", .classifier = "head.weight"};
static const struct family SwiftFormerModel_family = {.base_prefix = "swiftformer"};
static const struct scoped_rules SwinForImageClassification_scoped_rules[] = {
    {.rules = GroundingDinoModel_name_rule_}, {0}};
static const struct family SwinForImageClassification_family = {.base_prefix = "swin", .classifier = "classifier.weight", .names = SwinForImageClassification_scoped_rules};
static const struct family SwinModel_family = {.base_prefix = "swin", .names = SwinForImageClassification_scoped_rules};
static const struct layer_key Swin2SRModel_layer_key[] = {
    {.name = "depths", .pattern = "[6]", .period = 1},
    {.name = "num_heads", .pattern = "[6]", .period = 1}, {0}};
static const struct layer_list Swin2SRModel_layer_list[] = {
    {.prefix = "encoder.stages.", .section = "", .count = "num_layers", .by_layer = Swin2SRModel_layer_key}, {0}};
static const struct family Swin2SRModel_family = {.base_prefix = "swin2sr", .layers = Swin2SRModel_layer_list};
static const struct family Swinv2ForImageClassification_family = {.base_prefix = "swinv2", .classifier = "classifier.weight"};
static const struct family Swinv2Model_family = {.base_prefix = "swinv2"};
static const struct family SwitchTransformersForConditionalGeneration_family = {.base_prefix = "switch_transformers", .embedding = "shared.weight", .head = "lm_head.weight", .ties = LongT5ForConditionalGeneration_tie, .layers = LongT5ForConditionalGeneration_layer_list};
static const struct family SwitchTransformersModel_family = {.base_prefix = "switch_transformers", .embedding = "shared.weight", .ties = BigBirdPegasusModel_tie, .layers = LongT5ForConditionalGeneration_layer_list};
static const struct tie T5GemmaForConditionalGeneration_tie[] = {
    {.copy = "lm_head.out_proj.weight", .source = "model.decoder.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list T5GemmaForConditionalGeneration_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "decoder", .count = "num_hidden_layers", .by_layer = Gemma2ForCausalLM_layer_key},
    {.prefix = "model.encoder.layers.", .section = "encoder", .count = "num_hidden_layers", .by_layer = Gemma2ForCausalLM_layer_key}, {0}};
static const struct family T5GemmaForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.encoder.embed_tokens.weight", .head = "lm_head.out_proj.weight", .ties = T5GemmaForConditionalGeneration_tie, .layers = T5GemmaForConditionalGeneration_layer_list, .text_prefix = "model.decoder.", .text_section = "decoder"};
static const struct layer_list T5GemmaModel_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "decoder", .count = "num_hidden_layers", .by_layer = Gemma2ForCausalLM_layer_key},
    {.prefix = "encoder.layers.", .section = "encoder", .count = "num_hidden_layers", .by_layer = Gemma2ForCausalLM_layer_key}, {0}};
static const struct family T5GemmaModel_family = {.base_prefix = "model", .embedding = "encoder.embed_tokens.weight", .layers = T5GemmaModel_layer_list, .text_prefix = "decoder.", .text_section = "decoder"};
static const struct family T5GemmaForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.encoder.embed_tokens.weight", .classifier = "score.out_proj.weight", .layers = T5GemmaForConditionalGeneration_layer_list, .text_prefix = "model.decoder.", .text_section = "decoder"};
static const struct tie T5Gemma2ForConditionalGeneration_tie[] = {
    {.copy = "lm_head.out_proj.weight", .source = "model.encoder.text_model.embed_tokens.weight", .section = "", .by_default = true},
    {.copy = "model.decoder.embed_tokens.weight", .source = "model.encoder.text_model.embed_tokens.weight", .section = "", .by_default = true},
    {.copy = "model.decoder.embed_tokens.eoi_embedding", .source = "model.encoder.text_model.embed_tokens.eoi_embedding", .section = "", .by_default = true}, {0}};
static const struct layer_list T5Gemma2ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.decoder.layers.", .section = "decoder", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "model.encoder.text_model.layers.", .section = "encoder.text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "model.encoder.vision_tower.encoder.layers.", .section = "encoder.vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule T5Gemma2ForConditionalGeneration_name_rule[] = {
    {.from = LIST("(?<!decoder\\.)(?<!text_model\\.)embed_tokens\\."), .to = LIST("text_model.embed_tokens.")},
    {.from = LIST("(?<!decoder\\.)(?<!text_model\\.)(?<!layer)(?<!_)norm\\."), .to = LIST("text_model.norm.")},
    {.from = LIST("(?<!vision_model.encoder\\.)(?<!vision_tower.encoder\\.)(?<!decoder\\.)(?<!text_model\\.)layers."), .to = LIST("text_model.layers.")}, {0}};
static const struct scoped_rules T5Gemma2ForConditionalGeneration_scoped_rules[] = {
    {.rules = T5Gemma2ForConditionalGeneration_name_rule, .scope = "encoder."},
    {.rules = AltCLIPModel_name_rule_, .scope = "encoder.vision_tower."}, {0}};
static const struct family T5Gemma2ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.encoder.text_model.embed_tokens.weight", .head = "lm_head.out_proj.weight", .ties = T5Gemma2ForConditionalGeneration_tie, .layers = T5Gemma2ForConditionalGeneration_layer_list, .names = T5Gemma2ForConditionalGeneration_scoped_rules, .text_prefix = "model.decoder.", .text_section = "decoder"};
static const struct tie T5Gemma2Model_tie[] = {
    {.copy = "decoder.embed_tokens.weight", .source = "encoder.text_model.embed_tokens.weight", .section = "", .by_default = true},
    {.copy = "decoder.embed_tokens.eoi_embedding", .source = "encoder.text_model.embed_tokens.eoi_embedding", .section = "", .by_default = true}, {0}};
static const struct layer_list T5Gemma2Model_layer_list[] = {
    {.prefix = "decoder.layers.", .section = "decoder", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "encoder.text_model.layers.", .section = "encoder.text_config", .count = "num_hidden_layers", .by_layer = DiffusionGemmaForBlockDiffusion_layer_key},
    {.prefix = "encoder.vision_tower.encoder.layers.", .section = "encoder.vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family T5Gemma2Model_family = {.base_prefix = "model", .embedding = "encoder.text_model.embed_tokens.weight", .ties = T5Gemma2Model_tie, .layers = T5Gemma2Model_layer_list, .names = T5Gemma2ForConditionalGeneration_scoped_rules, .text_prefix = "decoder.", .text_section = "decoder"};
static const struct tie T5Gemma2ForSequenceClassification_tie[] = {
    {.copy = "model.decoder.embed_tokens.weight", .source = "model.encoder.text_model.embed_tokens.weight", .section = "", .by_default = true},
    {.copy = "model.decoder.embed_tokens.eoi_embedding", .source = "model.encoder.text_model.embed_tokens.eoi_embedding", .section = "", .by_default = true}, {0}};
static const struct family T5Gemma2ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.encoder.text_model.embed_tokens.weight", .classifier = "score.out_proj.weight", .ties = T5Gemma2ForSequenceClassification_tie, .layers = T5Gemma2ForConditionalGeneration_layer_list, .names = T5Gemma2ForConditionalGeneration_scoped_rules, .text_prefix = "model.decoder.", .text_section = "decoder"};
static const struct tie TapasForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "tapas.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list TapasForMaskedLM_layer_list[] = {
    {.prefix = "tapas.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family TapasForMaskedLM_family = {.base_prefix = "tapas", .embedding = "tapas.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = TapasForMaskedLM_tie, .layers = TapasForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family TapasModel_family = {.base_prefix = "tapas", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family TapasForSequenceClassification_family = {.base_prefix = "tapas", .embedding = "tapas.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = TapasForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family TextNetForImageClassification_family = {.base_prefix = "textnet", .classifier = "fc.weight"};
static const struct family TextNetModel_family = {.base_prefix = "textnet"};
static const struct family TimesFmModel_family = {.base_prefix = "decoder", .layers = ApertusModel_layer_list};
static const struct name_rule TimesFm2_5Model_name_rule[] = {
    {.from = LIST("ff0(?!\\w)"), .to = LIST("fc1")},
    {.from = LIST("ff1(?!\\w)"), .to = LIST("fc2")}, {0}};
static const struct scoped_rules TimesFm2_5Model_scoped_rules[] = {
    {.rules = TimesFm2_5Model_name_rule}, {0}};
static const struct family TimesFm2_5Model_family = {.base_prefix = "model", .layers = ApertusModel_layer_list, .names = TimesFm2_5Model_scoped_rules};
static const struct family TimesformerModel_family = {.base_prefix = "timesformer", .layers = BertModel_layer_list};
static const struct layer_list Tipsv2Model_layer_list[] = {
    {.prefix = "text_model.encoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layer.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule Tipsv2Model_name_rule[] = {
    {.from = LIST("text_encoder(?!\\w)"), .to = LIST("text_model")},
    {.from = LIST("vision_encoder(?!\\w)"), .to = LIST("vision_model")}, {0}};
static const struct name_rule Tipsv2Model_name_rule_[] = {
    {.from = LIST("^text_encoder\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("ln_final\\."), .to = LIST("final_layer_norm.")},
    {.from = LIST("token_embedding\\."), .to = LIST("embeddings.token_embedding.")},
    {.from = LIST("transformer\\.resblocks\\."), .to = LIST("encoder.layers.")},
    {.from = LIST("\\.ln_1\\."), .to = LIST(".layer_norm1.")},
    {.from = LIST("\\.ln_2\\."), .to = LIST(".layer_norm2.")},
    {.from = LIST("\\.attn\\."), .to = LIST(".self_attn.")},
    {.from = LIST("\\.mlp\\.c_fc\\."), .to = LIST(".mlp.fc1.")},
    {.from = LIST("\\.mlp\\.c_proj\\."), .to = LIST(".mlp.fc2.")},
    {.from = LIST("\\.in_proj_weight(?!\\w)"), .to = LIST(".q_proj.weight", ".k_proj.weight", ".v_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("\\.in_proj_bias(?!\\w)"), .to = LIST(".q_proj.bias", ".k_proj.bias", ".v_proj.bias"), .conversion = CONVERT_CHUNK}, {0}};
static const struct name_rule Tipsv2Model_name_rule__[] = {
    {.from = LIST("^vision_encoder\\.(.+)"), .to = LIST("\\1")},
    {.from = LIST("patch_embed\\.proj\\."), .to = LIST("embeddings.patch_embeddings.projection.")},
    {.from = LIST("cls_token(?!\\w)"), .to = LIST("embeddings.cls_token")},
    {.from = LIST("mask_token(?!\\w)"), .to = LIST("embeddings.mask_token")},
    {.from = LIST("register_tokens(?!\\w)"), .to = LIST("embeddings.register_tokens")},
    {.from = LIST("pos_embed(?!\\w)"), .to = LIST("embeddings.position_embeddings")},
    {.from = LIST("norm\\."), .to = LIST("layernorm.")},
    {.from = LIST("blocks\\."), .to = LIST("encoder.layer.")},
    {.from = LIST("\\.attn\\.proj\\."), .to = LIST(".attention.o_proj.")},
    {.from = LIST("\\.ls1\\.gamma(?!\\w)"), .to = LIST(".layer_scale1.lambda1")},
    {.from = LIST("\\.ls2\\.gamma(?!\\w)"), .to = LIST(".layer_scale2.lambda1")},
    {.from = LIST("\\.mlp\\.c_fc\\."), .to = LIST(".mlp.fc1.")},
    {.from = LIST("\\.mlp\\.c_proj\\."), .to = LIST(".mlp.fc2.")},
    {.from = LIST("\\.mlp\\.w3\\."), .to = LIST(".mlp.down_proj.")},
    {.from = LIST("\\.mlp\\.w12\\.weight(?!\\w)"), .to = LIST(".mlp.gate_proj.weight", ".mlp.up_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("\\.mlp\\.w12\\.bias(?!\\w)"), .to = LIST(".mlp.gate_proj.bias", ".mlp.up_proj.bias"), .conversion = CONVERT_CHUNK},
    {.from = LIST("\\.attn\\.qkv\\.weight(?!\\w)"), .to = LIST(".attention.q_proj.weight", ".attention.k_proj.weight", ".attention.v_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("\\.attn\\.qkv\\.bias(?!\\w)"), .to = LIST(".attention.q_proj.bias", ".attention.k_proj.bias", ".attention.v_proj.bias"), .conversion = CONVERT_CHUNK}, {0}};
static const struct scoped_rules Tipsv2Model_scoped_rules[] = {
    {.rules = Tipsv2Model_name_rule},
    {.rules = Tipsv2Model_name_rule_, .scope = "text_model."},
    {.rules = Tipsv2Model_name_rule__, .scope = "vision_model."}, {0}};
static const struct family Tipsv2Model_family = {.base_prefix = "model", .embedding = "text_model.embeddings.token_embedding.weight", .layers = Tipsv2Model_layer_list, .names = Tipsv2Model_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct scoped_rules Tipsv2TextModel_scoped_rules[] = {
    {.rules = Tipsv2Model_name_rule_}, {0}};
static const struct family Tipsv2TextModel_family = {.base_prefix = "text_model", .embedding = "embeddings.token_embedding.weight", .layers = Aimv2VisionModel_layer_list, .names = Tipsv2TextModel_scoped_rules};
static const struct scoped_rules Tipsv2VisionModel_scoped_rules[] = {
    {.rules = Tipsv2Model_name_rule__}, {0}};
static const struct family Tipsv2VisionModel_family = {.base_prefix = "vision_model", .layers = BertModel_layer_list, .names = Tipsv2VisionModel_scoped_rules};
static const struct tie TrOCRForCausalLM_tie[] = {
    {.copy = "output_projection.weight", .source = "model.decoder.embed_tokens.weight", .section = "", .by_default = true}, {0}};
static const struct family TrOCRForCausalLM_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "output_projection.weight", .ties = TrOCRForCausalLM_tie, .layers = BartForCausalLM_layer_list};
static const struct family TvpModel_family = {.base_prefix = "model", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list};
static const struct tie UdopForConditionalGeneration_tie[] = {
    {.copy = "encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.embed_patches.proj.weight", .source = "patch_embed.proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.embed_patches.proj.bias", .source = "patch_embed.proj.bias", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.relative_bias.biases.*.relative_attention_bias.weight", .source = "encoder.block.*.layer.*.SelfAttention.relative_attention_bias.weight", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.relative_bias.biases.*.relative_attention_bias.weight", .source = "encoder.block.*.layer.*.SelfAttention.relative_attention_bias.weight", .section = "", .by_default = true, .always = true},
    {.copy = "lm_head.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct family UdopForConditionalGeneration_family = {.base_prefix = "transformer", .embedding = "shared.weight", .head = "lm_head.weight", .ties = UdopForConditionalGeneration_tie, .layers = LongT5ForConditionalGeneration_layer_list};
static const struct tie UdopModel_tie[] = {
    {.copy = "encoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "decoder.embed_tokens.weight", .source = "shared.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.embed_patches.proj.weight", .source = "patch_embed.proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "encoder.embed_patches.proj.bias", .source = "patch_embed.proj.bias", .section = "", .by_default = true, .always = true}, {0}};
static const struct family UdopModel_family = {.base_prefix = "transformer", .embedding = "shared.weight", .ties = UdopModel_tie, .layers = LongT5ForConditionalGeneration_layer_list};
static const struct tie UltrabertForMaskedLM_tie[] = {
    {.copy = "head.decoder.weight", .source = "model.embed_tokens.weight", .section = "", .stored = "cls.weight"}, {0}};
static const struct layer_key UltrabertForMaskedLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"sliding_attention\", \"sliding_attention\", \"full_attention\"]", .period = 3}, {0}};
static const struct layer_list UltrabertForMaskedLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = UltrabertForMaskedLM_layer_key}, {0}};
static const struct name_rule UltrabertForMaskedLM_name_rule[] = {
    {.from = LIST("^ultrabert\\."), .to = LIST("model.")},
    {.from = LIST("^cls\\."), .to = LIST("head.decoder.")}, {0}};
static const struct name_rule UltrabertForMaskedLM_name_rule_[] = {
    {.from = LIST("^ultrabert\\.(.+)"), .to = LIST("\\1")}, {0}};
static const struct scoped_rules UltrabertForMaskedLM_scoped_rules[] = {
    {.rules = UltrabertForMaskedLM_name_rule},
    {.rules = UltrabertForMaskedLM_name_rule_, .scope = ""}, {0}};
static const struct family UltrabertForMaskedLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "head.decoder.weight", .ties = UltrabertForMaskedLM_tie, .layers = UltrabertForMaskedLM_layer_list, .names = UltrabertForMaskedLM_scoped_rules};
static const struct layer_list UltrabertModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = UltrabertForMaskedLM_layer_key}, {0}};
static const struct scoped_rules UltrabertModel_scoped_rules[] = {
    {.rules = UltrabertForMaskedLM_name_rule_}, {0}};
static const struct family UltrabertModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = UltrabertModel_layer_list, .names = UltrabertModel_scoped_rules};
static const struct name_rule UltrabertForSequenceClassification_name_rule[] = {
    {.from = LIST("^ultrabert\\."), .to = LIST("model.")}, {0}};
static const struct scoped_rules UltrabertForSequenceClassification_scoped_rules[] = {
    {.rules = UltrabertForSequenceClassification_name_rule},
    {.rules = UltrabertForMaskedLM_name_rule_, .scope = ""}, {0}};
static const struct family UltrabertForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "classifier.weight", .layers = UltrabertForMaskedLM_layer_list, .names = UltrabertForSequenceClassification_scoped_rules};
static const struct family UltrabertForQuestionAnswering_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .layers = UltrabertForMaskedLM_layer_list, .names = UltrabertForSequenceClassification_scoped_rules};
static const struct tie UltraVBertForMaskedLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.text_model.embed_tokens.weight", .section = "", .stored = "head.decoder.weight"}, {0}};
static const struct layer_list UltraVBertForMaskedLM_layer_list[] = {
    {.prefix = "model.text_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = UltrabertForMaskedLM_layer_key},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule UltraVBertForMaskedLM_name_rule[] = {
    {.from = LIST("^head\\.decoder\\."), .to = LIST("lm_head.")},
    {.from = LIST("^head\\."), .to = LIST("projection_head.")}, {0}};
static const struct scoped_rules UltraVBertForMaskedLM_scoped_rules[] = {
    {.rules = UltraVBertForMaskedLM_name_rule},
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_model."},
    {.rules = UltrabertForMaskedLM_name_rule_, .scope = "text_model."}, {0}};
static const struct family UltraVBertForMaskedLM_family = {.base_prefix = "model", .embedding = "model.text_model.embed_tokens.weight", .head = "lm_head.weight", .ties = UltraVBertForMaskedLM_tie, .layers = UltraVBertForMaskedLM_layer_list, .names = UltraVBertForMaskedLM_scoped_rules, .text_prefix = "model.text_model.", .text_section = "text_config"};
static const struct layer_list UltraVBertModel_layer_list[] = {
    {.prefix = "text_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = UltrabertForMaskedLM_layer_key},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules UltraVBertModel_scoped_rules[] = {
    {.rules = AltCLIPModel_name_rule_, .scope = "vision_model."},
    {.rules = UltrabertForMaskedLM_name_rule_, .scope = "text_model."}, {0}};
static const struct family UltraVBertModel_family = {.base_prefix = "model", .embedding = "text_model.embed_tokens.weight", .layers = UltraVBertModel_layer_list, .names = UltraVBertModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct family UltraVBertForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.text_model.embed_tokens.weight", .classifier = "classifier.weight", .layers = UltraVBertForMaskedLM_layer_list, .names = UltraVBertModel_scoped_rules, .text_prefix = "model.text_model.", .text_section = "text_config"};
static const struct layer_list UniSpeechForPreTraining_layer_list[] = {
    {.prefix = "unispeech.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "unispeech.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family UniSpeechForPreTraining_family = {.base_prefix = "unispeech", .layers = UniSpeechForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family UniSpeechForSequenceClassification_family = {.base_prefix = "unispeech", .classifier = "classifier.weight", .layers = UniSpeechForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family UniSpeechModel_family = {.base_prefix = "unispeech", .layers = Data2VecAudioModel_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list UniSpeechSatForPreTraining_layer_list[] = {
    {.prefix = "unispeech_sat.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "unispeech_sat.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family UniSpeechSatForPreTraining_family = {.base_prefix = "unispeech_sat", .layers = UniSpeechSatForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family UniSpeechSatForSequenceClassification_family = {.base_prefix = "unispeech_sat", .classifier = "classifier.weight", .layers = UniSpeechSatForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family UniSpeechSatModel_family = {.base_prefix = "unispeech_sat", .layers = Data2VecAudioModel_layer_list, .names = BarkModel_scoped_rules};
static const struct family UnivNetModel_family = {.base_prefix = ""};
static const struct layer_key UnlimitedOcrForConditionalGeneration_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"reference_sliding_attention\"]", .period = 1},
    {.name = "mlp_layer_types"}, {0}};
static const struct layer_list UnlimitedOcrForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = UnlimitedOcrForConditionalGeneration_layer_key},
    {.prefix = "model.vision_tower.sam_encoder.layers.", .section = "vision_config.sam_config", .count = "num_hidden_layers"},
    {.prefix = "model.vision_tower.vision_encoder.encoder.layers.", .section = "vision_config.encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule UnlimitedOcrForConditionalGeneration_name_rule[] = {
    {.from = LIST("(^|model\\.)sam_model(?!\\w)"), .to = LIST("\\1vision_tower.sam_encoder")},
    {.from = LIST("(^|model\\.)vision_model(?!\\w)"), .to = LIST("\\1vision_tower.vision_encoder")},
    {.from = LIST("(^|model\\.)view_seperator(?!\\w)"), .to = LIST("\\1view_separator")},
    {.from = LIST("(^|model\\.)projector\\.layers\\.weight(?!\\w)"), .to = LIST("\\1multi_modal_projector.weight")},
    {.from = LIST("(^|model\\.)projector\\.layers\\.bias(?!\\w)"), .to = LIST("\\1multi_modal_projector.bias")},
    {.from = LIST("(^|model\\.)embed_tokens\\."), .to = LIST("\\1language_model.embed_tokens.")},
    {.from = LIST("(^|model\\.)layers\\."), .to = LIST("\\1language_model.layers.")},
    {.from = LIST("(^|model\\.)norm\\."), .to = LIST("\\1language_model.norm.")}, {0}};
static const struct name_rule UnlimitedOcrForConditionalGeneration_name_rule_[] = {
    {.from = LIST("blocks\\.(\\d+)\\.norm1\\."), .to = LIST("layers.\\1.layer_norm1.")},
    {.from = LIST("blocks\\.(\\d+)\\.norm2\\."), .to = LIST("layers.\\1.layer_norm2.")},
    {.from = LIST("blocks\\.(\\d+)\\.attn\\."), .to = LIST("layers.\\1.attn.")},
    {.from = LIST("blocks\\.(\\d+)\\.mlp\\."), .to = LIST("layers.\\1.mlp.")},
    {.from = LIST("patch_embed\\.proj\\."), .to = LIST("patch_embed.projection.")},
    {.from = LIST("neck\\.0\\."), .to = LIST("neck.conv1.")},
    {.from = LIST("neck\\.1\\."), .to = LIST("neck.layer_norm1.")},
    {.from = LIST("neck\\.2\\."), .to = LIST("neck.conv2.")},
    {.from = LIST("neck\\.3\\."), .to = LIST("neck.layer_norm2.")},
    {.from = LIST("net_2\\."), .to = LIST("proj.conv1.")},
    {.from = LIST("net_3\\."), .to = LIST("proj.conv2.")}, {0}};
static const struct name_rule UnlimitedOcrForConditionalGeneration_name_rule__[] = {
    {.from = LIST("transformer(?!\\w)"), .to = LIST("encoder")},
    {.from = LIST("qkv_proj.weight(?!\\w)"), .to = LIST("q_proj.weight", "k_proj.weight", "v_proj.weight"), .conversion = CONVERT_CHUNK},
    {.from = LIST("qkv_proj.bias(?!\\w)"), .to = LIST("q_proj.bias", "k_proj.bias", "v_proj.bias"), .conversion = CONVERT_CHUNK}, {0}};
static const struct scoped_rules UnlimitedOcrForConditionalGeneration_scoped_rules[] = {
    {.rules = UnlimitedOcrForConditionalGeneration_name_rule},
    {.rules = UnlimitedOcrForConditionalGeneration_name_rule_, .scope = "vision_tower.sam_encoder."},
    {.rules = UnlimitedOcrForConditionalGeneration_name_rule__, .scope = "vision_tower.vision_encoder."},
    {.rules = AfmoeForCausalLM_name_rule, .scope = "language_model."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family UnlimitedOcrForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = UnlimitedOcrForConditionalGeneration_layer_list, .experts = Glm4vMoeForConditionalGeneration_experts, .names = UnlimitedOcrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list UnlimitedOcrModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = UnlimitedOcrForConditionalGeneration_layer_key},
    {.prefix = "vision_tower.sam_encoder.layers.", .section = "vision_config.sam_config", .count = "num_hidden_layers"},
    {.prefix = "vision_tower.vision_encoder.encoder.layers.", .section = "vision_config.encoder_config", .count = "num_hidden_layers"}, {0}};
static const struct family UnlimitedOcrModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = UnlimitedOcrModel_layer_list, .experts = Glm4vMoeModel_experts, .names = UnlimitedOcrForConditionalGeneration_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list VibeVoiceForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.diffusion_head.layers.", .section = "diffusion_head_config", .count = "num_hidden_layers"}, {0}};
static const struct family VibeVoiceForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = VibeVoiceForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family VibeVoiceAcousticTokenizerModel_family = {.base_prefix = "vibevoice_acoustic_tokenizer"};
static const struct name_rule VibeVoiceAsrForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^acoustic_tokenizer_encoder(?!\\w)"), .to = LIST("model.acoustic_tokenizer_encoder")},
    {.from = LIST("^semantic_tokenizer_encoder(?!\\w)"), .to = LIST("model.semantic_tokenizer_encoder")},
    {.from = LIST("^multi_modal_projector(?!\\w)"), .to = LIST("model.multi_modal_projector")}, {0}};
static const struct scoped_rules VibeVoiceAsrForConditionalGeneration_scoped_rules[] = {
    {.rules = VibeVoiceAsrForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family VibeVoiceAsrForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = FastVlmForConditionalGeneration_layer_list, .names = VibeVoiceAsrForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct family VibeVoiceAsrModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = FastVlmModel_layer_list, .names = AudioFlamingo3Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list VideoLlama3ForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "model.vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family VideoLlama3ForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = Apertus1p5ForConditionalGeneration_tie, .layers = VideoLlama3ForConditionalGeneration_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list VideoLlama3Model_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers", .by_layer = AudioFlamingo3ForConditionalGeneration_layer_key},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct family VideoLlama3Model_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = VideoLlama3Model_layer_list, .names = EmbeddingGemma2Model_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct family VideoLlama3VisionModel_family = {.base_prefix = "model", .embedding = "embeddings.patch_embedding.weight", .layers = Aimv2VisionModel_layer_list};
static const struct layer_list VideoLlavaForConditionalGeneration_layer_list[] = {
    {.prefix = "model.language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "model.video_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "model.image_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct name_rule VideoLlavaForConditionalGeneration_name_rule[] = {
    {.from = LIST("^language_model.lm_head(?!\\w)"), .to = LIST("lm_head")},
    {.from = LIST("^language_model(?!\\w)"), .to = LIST("model.language_model")},
    {.from = LIST("^image_tower(?!\\w)"), .to = LIST("model.image_tower")},
    {.from = LIST("^video_tower(?!\\w)"), .to = LIST("model.video_tower")},
    {.from = LIST("^multi_modal_projector(?!\\w)"), .to = LIST("model.multi_modal_projector")}, {0}};
static const struct scoped_rules VideoLlavaForConditionalGeneration_scoped_rules[] = {
    {.rules = VideoLlavaForConditionalGeneration_name_rule},
    {.rules = AriaForConditionalGeneration_name_rule_, .scope = ""},
    {.rules = AltCLIPModel_name_rule_, .scope = "video_tower."},
    {.rules = AltCLIPModel_name_rule_, .scope = "image_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family VideoLlavaForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .ties = AriaForConditionalGeneration_tie, .layers = VideoLlavaForConditionalGeneration_layer_list, .names = VideoLlavaForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list VideoLlavaModel_layer_list[] = {
    {.prefix = "language_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "video_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "image_tower.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules VideoLlavaModel_scoped_rules[] = {
    {.rules = AriaForConditionalGeneration_name_rule_},
    {.rules = AltCLIPModel_name_rule_, .scope = "video_tower."},
    {.rules = AltCLIPModel_name_rule_, .scope = "image_tower."},
    {.rules = AriaForConditionalGeneration_name_rule___}, {0}};
static const struct family VideoLlavaModel_family = {.base_prefix = "model", .embedding = "language_model.embed_tokens.weight", .layers = VideoLlavaModel_layer_list, .names = VideoLlavaModel_scoped_rules, .text_prefix = "language_model.", .text_section = "text_config"};
static const struct layer_list VideoMAEForPreTraining_layer_list[] = {
    {.prefix = "decoder.decoder_layers.", .section = "", .count = "decoder_num_hidden_layers"},
    {.prefix = "videomae.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule VideoMAEForPreTraining_name_rule[] = {
    {.from = LIST("attention\\.attention\\.q_bias(?!\\w)"), .to = LIST("attention.attention.query.bias")},
    {.from = LIST("attention\\.attention\\.v_bias(?!\\w)"), .to = LIST("attention.attention.value.bias")}, {0}};
static const struct scoped_rules VideoMAEForPreTraining_scoped_rules[] = {
    {.rules = VideoMAEForPreTraining_name_rule}, {0}};
static const struct family VideoMAEForPreTraining_family = {.base_prefix = "videomae", .layers = VideoMAEForPreTraining_layer_list, .names = VideoMAEForPreTraining_scoped_rules};
static const struct family VideoMAEModel_family = {.base_prefix = "videomae", .layers = BertModel_layer_list, .names = VideoMAEForPreTraining_scoped_rules};
static const struct layer_list VideoPrismClipModel_layer_list[] = {
    {.prefix = "text_model.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "video_model.vision_model.spatial_layers.", .section = "vision_config", .count = "num_spatial_layers"},
    {.prefix = "video_model.vision_model.temporal_layers.", .section = "vision_config", .count = "num_temporal_layers"},
    {.prefix = "video_model.auxiliary_layers.", .section = "vision_config", .count = "num_auxiliary_layers"}, {0}};
static const struct family VideoPrismClipModel_family = {.base_prefix = "model", .embedding = "text_model.embeddings.token_embedding.weight", .layers = VideoPrismClipModel_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list VideoPrismVisionModel_layer_list[] = {
    {.prefix = "spatial_layers.", .section = "", .count = "num_spatial_layers"},
    {.prefix = "temporal_layers.", .section = "", .count = "num_temporal_layers"}, {0}};
static const struct family VideoPrismVisionModel_family = {.base_prefix = "vision_model", .layers = VideoPrismVisionModel_layer_list};
static const struct family ViltModel_family = {.base_prefix = "vilt", .embedding = "embeddings.text_embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list VisionTextDualEncoderModel_layer_list[] = {
    {.prefix = "text_model.encoder.layer.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.layers.", .section = "vision_config", .count = "num_hidden_layers"}, {0}};
static const struct scoped_rules VisionTextDualEncoderModel_scoped_rules[] = {
    {.rules = ASTForAudioClassification_name_rule, .scope = "vision_model."},
    {.rules = AlbertForMaskedLM_name_rule}, {0}};
static const struct family VisionTextDualEncoderModel_family = {.base_prefix = "vision_text_dual_encoder", .layers = VisionTextDualEncoderModel_layer_list, .names = VisionTextDualEncoderModel_scoped_rules, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct tie VisualBertForPreTraining_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "visual_bert.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list VisualBertForPreTraining_layer_list[] = {
    {.prefix = "visual_bert.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family VisualBertForPreTraining_family = {.base_prefix = "visual_bert", .embedding = "visual_bert.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = VisualBertForPreTraining_tie, .layers = VisualBertForPreTraining_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family VisualBertModel_family = {.base_prefix = "visual_bert", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct layer_list ViTForImageClassification_layer_list[] = {
    {.prefix = "vit.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family ViTForImageClassification_family = {.base_prefix = "vit", .classifier = "classifier.weight", .layers = ViTForImageClassification_layer_list, .names = ASTForAudioClassification_scoped_rules};
static const struct family ViTModel_family = {.base_prefix = "vit", .layers = ApertusModel_layer_list, .names = ASTModel_scoped_rules};
static const struct layer_list ViTMAEForPreTraining_layer_list[] = {
    {.prefix = "decoder.decoder_layers.", .section = "", .count = "decoder_num_hidden_layers"},
    {.prefix = "vit.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct name_rule ViTMAEForPreTraining_name_rule[] = {
    {.from = LIST("attention.query(?!\\w)"), .to = LIST("q_proj")},
    {.from = LIST("attention.key(?!\\w)"), .to = LIST("k_proj")},
    {.from = LIST("attention.value(?!\\w)"), .to = LIST("v_proj")},
    {.from = LIST("attention.output.dense(?!\\w)"), .to = LIST("attention.o_proj")},
    {.from = LIST("intermediate.dense(?!\\w)"), .to = LIST("mlp.fc1")},
    {.from = LIST("output.dense(?!\\w)"), .to = LIST("mlp.fc2")}, {0}};
static const struct scoped_rules ViTMAEForPreTraining_scoped_rules[] = {
    {.rules = ViTMAEForPreTraining_name_rule},
    {.rules = ASTForAudioClassification_name_rule, .scope = ""}, {0}};
static const struct family ViTMAEForPreTraining_family = {.base_prefix = "vit", .layers = ViTMAEForPreTraining_layer_list, .names = ViTMAEForPreTraining_scoped_rules};
static const struct name_rule ViTMSNForImageClassification_name_rule[] = {
    {.from = LIST("^encoder\\."), .to = LIST("vit.encoder.")}, {0}};
static const struct scoped_rules ViTMSNForImageClassification_scoped_rules[] = {
    {.rules = ViTMSNForImageClassification_name_rule},
    {.rules = ASTForAudioClassification_name_rule, .scope = ""}, {0}};
static const struct family ViTMSNForImageClassification_family = {.base_prefix = "vit", .classifier = "classifier.weight", .layers = ViTForImageClassification_layer_list, .names = ViTMSNForImageClassification_scoped_rules};
static const struct family VitDetModel_family = {.base_prefix = "vitdet", .embedding = "embeddings.projection.weight", .layers = BertModel_layer_list};
static const struct layer_list VitsModel_layer_list[] = {
    {.prefix = "text_encoder.encoder.layers.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "duration_predictor.conv_dds.convs_dilated.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "duration_predictor.conv_dds.convs_pointwise.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "duration_predictor.conv_dds.norms_1.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "duration_predictor.conv_dds.norms_2.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "duration_predictor.post_conv_dds.convs_dilated.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "duration_predictor.post_conv_dds.convs_pointwise.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "duration_predictor.post_conv_dds.norms_1.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "duration_predictor.post_conv_dds.norms_2.", .section = "", .count = "depth_separable_num_layers"},
    {.prefix = "posterior_encoder.wavenet.in_layers.", .section = "", .count = "posterior_encoder_num_wavenet_layers"},
    {.prefix = "posterior_encoder.wavenet.res_skip_layers.", .section = "", .count = "posterior_encoder_num_wavenet_layers"}, {0}};
static const struct family VitsModel_family = {.base_prefix = "vits", .layers = VitsModel_layer_list, .names = BarkModel_scoped_rules};
static const struct family VivitModel_family = {.base_prefix = "vivit", .layers = ApertusModel_layer_list, .names = ASTModel_scoped_rules};
static const struct layer_list VJEPA2Model_layer_list[] = {
    {.prefix = "encoder.layer.", .section = "", .count = "num_hidden_layers"},
    {.prefix = "predictor.layer.", .section = "", .count = "pred_num_hidden_layers"}, {0}};
static const struct family VJEPA2Model_family = {.base_prefix = "vjepa2", .layers = VJEPA2Model_layer_list};
static const struct family VoxtralForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.language_model.embed_tokens.weight", .head = "lm_head.weight", .layers = GlmAsrForConditionalGeneration_layer_list, .names = AudioFlamingo3ForConditionalGeneration_scoped_rules, .text_prefix = "model.language_model.", .text_section = "text_config"};
static const struct layer_list Wav2Vec2ForPreTraining_layer_list[] = {
    {.prefix = "wav2vec2.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "wav2vec2.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Wav2Vec2ForPreTraining_family = {.base_prefix = "wav2vec2", .layers = Wav2Vec2ForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family Wav2Vec2ForSequenceClassification_family = {.base_prefix = "wav2vec2", .classifier = "classifier.weight", .layers = Wav2Vec2ForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family Wav2Vec2Model_family = {.base_prefix = "wav2vec2", .layers = Data2VecAudioModel_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list Wav2Vec2BertForCTC_layer_list[] = {
    {.prefix = "wav2vec2_bert.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Wav2Vec2BertForCTC_family = {.base_prefix = "wav2vec2_bert", .layers = Wav2Vec2BertForCTC_layer_list};
static const struct family Wav2Vec2BertForSequenceClassification_family = {.base_prefix = "wav2vec2_bert", .classifier = "classifier.weight", .layers = Wav2Vec2BertForCTC_layer_list};
static const struct family Wav2Vec2BertModel_family = {.base_prefix = "wav2vec2_bert", .layers = Aimv2VisionModel_layer_list};
static const struct layer_list Wav2Vec2ConformerForPreTraining_layer_list[] = {
    {.prefix = "wav2vec2_conformer.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "wav2vec2_conformer.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family Wav2Vec2ConformerForPreTraining_family = {.base_prefix = "wav2vec2_conformer", .layers = Wav2Vec2ConformerForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family Wav2Vec2ConformerForSequenceClassification_family = {.base_prefix = "wav2vec2_conformer", .classifier = "classifier.weight", .layers = Wav2Vec2ConformerForPreTraining_layer_list, .names = BarkModel_scoped_rules};
static const struct family Wav2Vec2ConformerModel_family = {.base_prefix = "wav2vec2_conformer", .layers = Data2VecAudioModel_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list WavLMForCTC_layer_list[] = {
    {.prefix = "wavlm.feature_extractor.conv_layers.", .section = "", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "wavlm.encoder.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family WavLMForCTC_family = {.base_prefix = "wavlm", .layers = WavLMForCTC_layer_list, .names = BarkModel_scoped_rules};
static const struct family WavLMForSequenceClassification_family = {.base_prefix = "wavlm", .classifier = "classifier.weight", .layers = WavLMForCTC_layer_list, .names = BarkModel_scoped_rules};
static const struct family WavLMModel_family = {.base_prefix = "wavlm", .layers = Data2VecAudioModel_layer_list, .names = BarkModel_scoped_rules};
static const struct layer_list WavTokenizerModel_layer_list[] = {
    {.prefix = "backbone.convnext.", .section = "", .count = "decoder_num_layers"}, {0}};
static const struct family WavTokenizerModel_family = {.base_prefix = "encoder_model", .layers = WavTokenizerModel_layer_list, .names = BarkModel_scoped_rules};
static const struct family WavTokenizerEncoderModel_family = {.base_prefix = "encoder_model", .names = BarkModel_scoped_rules};
static const struct layer_list WeatherNext2Model_layer_list[] = {
    {.prefix = "mesh_transformer.layers.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family WeatherNext2Model_family = {.base_prefix = "model", .layers = WeatherNext2Model_layer_list};
static const struct family WhisperForConditionalGeneration_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "proj_out.weight", .ties = CanaryForConditionalGeneration_tie, .layers = BartForConditionalGeneration_layer_list};
static const struct family WhisperForCausalLM_family = {.base_prefix = "model", .embedding = "model.decoder.embed_tokens.weight", .head = "proj_out.weight", .ties = CanaryForConditionalGeneration_tie, .layers = BartForCausalLM_layer_list};
static const struct layer_list WhisperForAudioClassification_layer_list[] = {
    {.prefix = "encoder.layers.", .section = "", .count = "encoder_layers"}, {0}};
static const struct family WhisperForAudioClassification_family = {.base_prefix = "model", .embedding = "encoder.conv1.weight", .classifier = "classifier.weight", .layers = WhisperForAudioClassification_layer_list};
static const struct layer_list XCLIPModel_layer_list[] = {
    {.prefix = "text_model.encoder.layers.", .section = "text_config", .count = "num_hidden_layers"},
    {.prefix = "vision_model.encoder.layers.", .section = "vision_config", .count = "num_hidden_layers"},
    {.prefix = "mit.encoder.layers.", .section = "vision_config", .count = "mit_num_hidden_layers"}, {0}};
static const struct family XCLIPModel_family = {.base_prefix = "x_clip", .layers = XCLIPModel_layer_list, .text_prefix = "text_model.", .text_section = "text_config"};
static const struct layer_list XcodecModel_layer_list[] = {
    {.prefix = "semantic_model.feature_extractor.conv_layers.", .section = "semantic_model_config", .count = "num_feat_extract_layers", .by_layer = Data2VecAudioForCTC_layer_key},
    {.prefix = "semantic_model.encoder.layers.", .section = "semantic_model_config", .count = "num_hidden_layers"}, {0}};
static const struct family XcodecModel_family = {.base_prefix = "xcodec", .layers = XcodecModel_layer_list, .names = BarkModel_scoped_rules};
static const struct family Xcodec2Model_family = {.base_prefix = "xcodec2", .layers = NeuCodecModel_layer_list};
static const struct family XGLMForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = LongcatFlashForCausalLM_layer_list};
static const struct family XGLMModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = LongcatFlashModel_layer_list};
static const struct tie XLNetLMHeadModel_tie[] = {
    {.copy = "lm_loss.weight", .source = "transformer.word_embedding.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list XLNetLMHeadModel_layer_list[] = {
    {.prefix = "transformer.layer.", .section = "", .count = "n_layer"}, {0}};
static const struct family XLNetLMHeadModel_family = {.base_prefix = "transformer", .embedding = "transformer.word_embedding.weight", .head = "lm_loss.weight", .ties = XLNetLMHeadModel_tie, .layers = XLNetLMHeadModel_layer_list};
static const struct layer_list XLNetModel_layer_list[] = {
    {.prefix = "layer.", .section = "", .count = "n_layer"}, {0}};
static const struct family XLNetModel_family = {.base_prefix = "transformer", .embedding = "word_embedding.weight", .layers = XLNetModel_layer_list};
static const struct family XLNetForSequenceClassification_family = {.base_prefix = "transformer", .embedding = "transformer.word_embedding.weight", .classifier = "logits_proj.weight", .layers = XLNetLMHeadModel_layer_list};
static const struct family XLNetForTokenClassification_family = {.base_prefix = "transformer", .embedding = "transformer.word_embedding.weight", .classifier = "classifier.weight", .layers = XLNetLMHeadModel_layer_list};
static const struct family XLNetForQuestionAnsweringSimple_family = {.base_prefix = "transformer", .embedding = "transformer.word_embedding.weight", .layers = XLNetLMHeadModel_layer_list};
static const struct layer_list xLSTMForCausalLM_layer_list[] = {
    {.prefix = "backbone.blocks.", .section = "", .count = "num_blocks"}, {0}};
static const struct family xLSTMForCausalLM_family = {.base_prefix = "backbone", .embedding = "backbone.embeddings.weight", .head = "lm_head.weight", .layers = xLSTMForCausalLM_layer_list};
static const struct layer_list xLSTMModel_layer_list[] = {
    {.prefix = "blocks.", .section = "", .count = "num_blocks"}, {0}};
static const struct family xLSTMModel_family = {.base_prefix = "backbone", .embedding = "embeddings.weight", .layers = xLSTMModel_layer_list};
static const struct name_rule YolosModel_name_rule[] = {
    {.from = LIST("encoder.mid_position_embeddings(?!\\w)"), .to = LIST("encoder.interpolation.mid_position_embeddings")}, {0}};
static const struct scoped_rules YolosModel_scoped_rules[] = {
    {.rules = YolosModel_name_rule}, {0}};
static const struct family YolosModel_family = {.base_prefix = "vit", .layers = BertModel_layer_list, .names = YolosModel_scoped_rules};
static const struct tie YosoForMaskedLM_tie[] = {
    {.copy = "cls.predictions.decoder.bias", .source = "cls.predictions.bias", .section = "", .by_default = true},
    {.copy = "cls.predictions.decoder.weight", .source = "yoso.embeddings.word_embeddings.weight", .section = "", .by_default = true}, {0}};
static const struct layer_list YosoForMaskedLM_layer_list[] = {
    {.prefix = "yoso.encoder.layer.", .section = "", .count = "num_hidden_layers"}, {0}};
static const struct family YosoForMaskedLM_family = {.base_prefix = "yoso", .embedding = "yoso.embeddings.word_embeddings.weight", .head = "cls.predictions.decoder.weight", .ties = YosoForMaskedLM_tie, .layers = YosoForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family YosoModel_family = {.base_prefix = "yoso", .embedding = "embeddings.word_embeddings.weight", .layers = BertModel_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family YosoForSequenceClassification_family = {.base_prefix = "yoso", .embedding = "yoso.embeddings.word_embeddings.weight", .classifier = "classifier.out_proj.weight", .layers = YosoForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family YosoForTokenClassification_family = {.base_prefix = "yoso", .embedding = "yoso.embeddings.word_embeddings.weight", .classifier = "classifier.weight", .layers = YosoForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct family YosoForQuestionAnswering_family = {.base_prefix = "yoso", .embedding = "yoso.embeddings.word_embeddings.weight", .layers = YosoForMaskedLM_layer_list, .names = AlbertForMaskedLM_scoped_rules};
static const struct tie ZambaForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.embed_tokens.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.feed_forward.down_proj.weight", .source = "model.layers.*.shared_transf.feed_forward.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.feed_forward.gate_proj.weight", .source = "model.layers.*.shared_transf.feed_forward.gate_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.feed_forward.up_proj.weight", .source = "model.layers.*.shared_transf.feed_forward.up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.input_layernorm.weight", .source = "model.layers.*.shared_transf.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.pre_ff_layernorm.weight", .source = "model.layers.*.shared_transf.pre_ff_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.k_proj.weight", .source = "model.layers.*.shared_transf.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.o_proj.weight", .source = "model.layers.*.shared_transf.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.q_proj.weight", .source = "model.layers.*.shared_transf.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.v_proj.weight", .source = "model.layers.*.shared_transf.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_key ZambaForCausalLM_layer_key[] = {
    {.name = "layers_block_type"}, {0}};
static const struct layer_list ZambaForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = ZambaForCausalLM_layer_key}, {0}};
static const struct family ZambaForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = ZambaForCausalLM_tie, .layers = ZambaForCausalLM_layer_list};
static const struct tie ZambaModel_tie[] = {
    {.copy = "layers.*.shared_transf.feed_forward.down_proj.weight", .source = "layers.*.shared_transf.feed_forward.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.feed_forward.gate_proj.weight", .source = "layers.*.shared_transf.feed_forward.gate_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.feed_forward.up_proj.weight", .source = "layers.*.shared_transf.feed_forward.up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.input_layernorm.weight", .source = "layers.*.shared_transf.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.pre_ff_layernorm.weight", .source = "layers.*.shared_transf.pre_ff_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.self_attn.k_proj.weight", .source = "layers.*.shared_transf.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.self_attn.o_proj.weight", .source = "layers.*.shared_transf.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.self_attn.q_proj.weight", .source = "layers.*.shared_transf.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transf.self_attn.v_proj.weight", .source = "layers.*.shared_transf.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct layer_list ZambaModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = ZambaForCausalLM_layer_key}, {0}};
static const struct family ZambaModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .ties = ZambaModel_tie, .layers = ZambaModel_layer_list};
static const struct tie ZambaForSequenceClassification_tie[] = {
    {.copy = "model.layers.*.shared_transf.feed_forward.down_proj.weight", .source = "model.layers.*.shared_transf.feed_forward.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.feed_forward.gate_proj.weight", .source = "model.layers.*.shared_transf.feed_forward.gate_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.feed_forward.up_proj.weight", .source = "model.layers.*.shared_transf.feed_forward.up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.input_layernorm.weight", .source = "model.layers.*.shared_transf.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.pre_ff_layernorm.weight", .source = "model.layers.*.shared_transf.pre_ff_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.k_proj.weight", .source = "model.layers.*.shared_transf.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.o_proj.weight", .source = "model.layers.*.shared_transf.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.q_proj.weight", .source = "model.layers.*.shared_transf.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transf.self_attn.v_proj.weight", .source = "model.layers.*.shared_transf.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct family ZambaForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .ties = ZambaForSequenceClassification_tie, .layers = ZambaForCausalLM_layer_list};
static const struct tie Zamba2ForCausalLM_tie[] = {
    {.copy = "lm_head.weight", .source = "model.embed_tokens.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.feed_forward.down_proj.weight", .source = "model.layers.*.shared_transformer.feed_forward.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.feed_forward.gate_up_proj.weight", .source = "model.layers.*.shared_transformer.feed_forward.gate_up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.feed_forward.gate_up_proj_adapter_list.*.*.weight", .source = "model.layers.*.shared_transformer.feed_forward.gate_up_proj_adapter_list.*.*.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.input_layernorm.weight", .source = "model.layers.*.shared_transformer.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.pre_ff_layernorm.weight", .source = "model.layers.*.shared_transformer.pre_ff_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.k_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.o_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.q_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.v_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct family Zamba2ForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = Zamba2ForCausalLM_tie, .layers = ZambaForCausalLM_layer_list};
static const struct tie Zamba2Model_tie[] = {
    {.copy = "layers.*.shared_transformer.feed_forward.down_proj.weight", .source = "layers.*.shared_transformer.feed_forward.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.feed_forward.gate_up_proj.weight", .source = "layers.*.shared_transformer.feed_forward.gate_up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.feed_forward.gate_up_proj_adapter_list.*.*.weight", .source = "layers.*.shared_transformer.feed_forward.gate_up_proj_adapter_list.*.*.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.input_layernorm.weight", .source = "layers.*.shared_transformer.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.pre_ff_layernorm.weight", .source = "layers.*.shared_transformer.pre_ff_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.self_attn.k_proj.weight", .source = "layers.*.shared_transformer.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.self_attn.o_proj.weight", .source = "layers.*.shared_transformer.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.self_attn.q_proj.weight", .source = "layers.*.shared_transformer.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "layers.*.shared_transformer.self_attn.v_proj.weight", .source = "layers.*.shared_transformer.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct family Zamba2Model_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .ties = Zamba2Model_tie, .layers = ZambaModel_layer_list};
static const struct tie Zamba2ForSequenceClassification_tie[] = {
    {.copy = "model.layers.*.shared_transformer.feed_forward.down_proj.weight", .source = "model.layers.*.shared_transformer.feed_forward.down_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.feed_forward.gate_up_proj.weight", .source = "model.layers.*.shared_transformer.feed_forward.gate_up_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.feed_forward.gate_up_proj_adapter_list.*.*.weight", .source = "model.layers.*.shared_transformer.feed_forward.gate_up_proj_adapter_list.*.*.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.input_layernorm.weight", .source = "model.layers.*.shared_transformer.input_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.pre_ff_layernorm.weight", .source = "model.layers.*.shared_transformer.pre_ff_layernorm.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.k_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.k_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.o_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.o_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.q_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.q_proj.weight", .section = "", .by_default = true, .always = true},
    {.copy = "model.layers.*.shared_transformer.self_attn.v_proj.weight", .source = "model.layers.*.shared_transformer.self_attn.v_proj.weight", .section = "", .by_default = true, .always = true}, {0}};
static const struct family Zamba2ForSequenceClassification_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .classifier = "score.weight", .ties = Zamba2ForSequenceClassification_tie, .layers = ZambaForCausalLM_layer_list};
static const struct layer_key ZayaForCausalLM_layer_key[] = {
    {.name = "layer_types", .pattern = "[\"hybrid\"]", .period = 1}, {0}};
static const struct layer_list ZayaForCausalLM_layer_list[] = {
    {.prefix = "model.layers.", .section = "", .count = "num_hidden_layers", .by_layer = ZayaForCausalLM_layer_key}, {0}};
static const struct family ZayaForCausalLM_family = {.base_prefix = "model", .embedding = "model.embed_tokens.weight", .head = "lm_head.weight", .ties = CohereForCausalLM_tie, .layers = ZayaForCausalLM_layer_list, .experts = AfmoeForCausalLM_experts};
static const struct layer_list ZayaModel_layer_list[] = {
    {.prefix = "layers.", .section = "", .count = "num_hidden_layers", .by_layer = ZayaForCausalLM_layer_key}, {0}};
static const struct family ZayaModel_family = {.base_prefix = "model", .embedding = "embed_tokens.weight", .layers = ZayaModel_layer_list, .experts = AfmoeModel_experts};

static const struct architecture architectures[] = {
    {"afmoe", "AfmoeForCausalLM", "CAUSAL_LM", &AfmoeForCausalLM_family},
    {"afmoe", "AfmoeModel", "FEATURE_EXTRACTION", &AfmoeModel_family},
    {"aimv2", "Aimv2Model", "FEATURE_EXTRACTION", &Aimv2Model_family},
    {"aimv2_vision_model", "Aimv2VisionModel", "FEATURE_EXTRACTION", &Aimv2VisionModel_family},
    {"albert", "AlbertForMaskedLM", NULL, &AlbertForMaskedLM_family},
    {"albert", "AlbertForPreTraining", NULL, &AlbertForPreTraining_family},
    {"albert", "AlbertModel", "FEATURE_EXTRACTION", &AlbertModel_family},
    {"albert", "AlbertForSequenceClassification", "SEQ_CLS", &AlbertForSequenceClassification_family},
    {"albert", "AlbertForTokenClassification", "TOKEN_CLS", &AlbertForSequenceClassification_family},
    {"albert", "AlbertForQuestionAnswering", "QUESTION_ANS", &AlbertForQuestionAnswering_family},
    {"align", "AlignModel", "FEATURE_EXTRACTION", &AlignModel_family},
    {"altclip", "AltCLIPModel", "FEATURE_EXTRACTION", &AltCLIPModel_family},
    {"apertus", "ApertusForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"apertus", "ApertusModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"apertus", "ApertusForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"apertus1p5", "Apertus1p5ForConditionalGeneration", NULL, &Apertus1p5ForConditionalGeneration_family},
    {"apertus1p5", "Apertus1p5Model", "FEATURE_EXTRACTION", &Apertus1p5Model_family},
    {"apertus1p5_text", "Apertus1p5TextForCausalLM", "CAUSAL_LM", &Apertus1p5TextForCausalLM_family},
    {"apertus1p5_text", "Apertus1p5TextModel", "FEATURE_EXTRACTION", &Apertus1p5TextModel_family},
    {"arcee", "ArceeForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"arcee", "ArceeModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"arcee", "ArceeForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"arcee", "ArceeForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"arcee", "ArceeForQuestionAnswering", "QUESTION_ANS", &ArceeForQuestionAnswering_family},
    {"aria", "AriaForConditionalGeneration", NULL, &AriaForConditionalGeneration_family},
    {"aria", "AriaModel", "FEATURE_EXTRACTION", &AriaModel_family},
    {"aria_text", "AriaTextForCausalLM", "CAUSAL_LM", &AriaTextForCausalLM_family},
    {"aria_text", "AriaTextModel", "FEATURE_EXTRACTION", &AriaTextModel_family},
    {"audio-spectrogram-transformer", "ASTForAudioClassification", NULL, &ASTForAudioClassification_family},
    {"audio-spectrogram-transformer", "ASTModel", "FEATURE_EXTRACTION", &ASTModel_family},
    {"audioflamingo3", "AudioFlamingo3ForConditionalGeneration", "SEQ_2_SEQ_LM", &AudioFlamingo3ForConditionalGeneration_family},
    {"audioflamingo3", "AudioFlamingo3Model", "FEATURE_EXTRACTION", &AudioFlamingo3Model_family},
    {"audioflamingo3_encoder", "AudioFlamingo3Encoder", "FEATURE_EXTRACTION", &AudioFlamingo3Encoder_family},
    {"axk1", "AXK1ForCausalLM", "CAUSAL_LM", &AXK1ForCausalLM_family},
    {"axk1", "AXK1Model", "FEATURE_EXTRACTION", &AXK1Model_family},
    {"axk1", "AXK1ForSequenceClassification", "SEQ_CLS", &AXK1ForSequenceClassification_family},
    {"axk1", "AXK1ForTokenClassification", "TOKEN_CLS", &AXK1ForSequenceClassification_family},
    {"axk2", "AXK2ForCausalLM", "CAUSAL_LM", &AXK2ForCausalLM_family},
    {"axk2", "AXK2Model", "FEATURE_EXTRACTION", &AXK2Model_family},
    {"axk2", "AXK2ForSequenceClassification", "SEQ_CLS", &AXK2ForSequenceClassification_family},
    {"axk2", "AXK2ForTokenClassification", "TOKEN_CLS", &AXK2ForSequenceClassification_family},
    {"aya_vision", "AyaVisionForConditionalGeneration", NULL, &AyaVisionForConditionalGeneration_family},
    {"aya_vision", "AyaVisionModel", "FEATURE_EXTRACTION", &AyaVisionModel_family},
    {"bailing_hybrid", "BailingHybridForCausalLM", "CAUSAL_LM", &BailingHybridForCausalLM_family},
    {"bailing_hybrid", "BailingHybridModel", "FEATURE_EXTRACTION", &BailingHybridModel_family},
    {"bamba", "BambaForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"bamba", "BambaModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"bark", "BarkModel", "FEATURE_EXTRACTION", &BarkModel_family},
    {"bart", "BartForConditionalGeneration", "SEQ_2_SEQ_LM", &BartForConditionalGeneration_family},
    {"bart", "BartForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"bart", "BartModel", "FEATURE_EXTRACTION", &BartModel_family},
    {"bart", "BartForSequenceClassification", "SEQ_CLS", &BartForSequenceClassification_family},
    {"bart", "BartForQuestionAnswering", "QUESTION_ANS", &BartForQuestionAnswering_family},
    {"beam", "BeamForCausalLM", "CAUSAL_LM", &BeamForCausalLM_family},
    {"beam", "BeamModel", "FEATURE_EXTRACTION", &BeamModel_family},
    {"beam", "BeamForTokenClassification", "TOKEN_CLS", &BeamForTokenClassification_family},
    {"beit", "BeitForImageClassification", NULL, &BeitForImageClassification_family},
    {"beit", "BeitModel", "FEATURE_EXTRACTION", &BeitModel_family},
    {"bert", "BertForMaskedLM", NULL, &BertForMaskedLM_family},
    {"bert", "BertLMHeadModel", "CAUSAL_LM", &BertForMaskedLM_family},
    {"bert", "BertForPreTraining", NULL, &BertForMaskedLM_family},
    {"bert", "BertModel", "FEATURE_EXTRACTION", &BertModel_family},
    {"bert", "BertForSequenceClassification", "SEQ_CLS", &BertForSequenceClassification_family},
    {"bert", "BertForTokenClassification", "TOKEN_CLS", &BertForSequenceClassification_family},
    {"bert", "BertForQuestionAnswering", "QUESTION_ANS", &BertForQuestionAnswering_family},
    {"bert-generation", "BertGenerationDecoder", "CAUSAL_LM", &BertGenerationDecoder_family},
    {"bert-generation", "BertGenerationEncoder", "FEATURE_EXTRACTION", &BertModel_family},
    {"big_bird", "BigBirdForMaskedLM", NULL, &BigBirdForMaskedLM_family},
    {"big_bird", "BigBirdForCausalLM", "CAUSAL_LM", &BigBirdForMaskedLM_family},
    {"big_bird", "BigBirdForPreTraining", NULL, &BigBirdForMaskedLM_family},
    {"big_bird", "BigBirdModel", "FEATURE_EXTRACTION", &BertModel_family},
    {"big_bird", "BigBirdForSequenceClassification", "SEQ_CLS", &BigBirdForSequenceClassification_family},
    {"big_bird", "BigBirdForTokenClassification", "TOKEN_CLS", &BertForSequenceClassification_family},
    {"big_bird", "BigBirdForQuestionAnswering", "QUESTION_ANS", &BertForQuestionAnswering_family},
    {"bigbird_pegasus", "BigBirdPegasusForConditionalGeneration", "SEQ_2_SEQ_LM", &BigBirdPegasusForConditionalGeneration_family},
    {"bigbird_pegasus", "BigBirdPegasusForCausalLM", "CAUSAL_LM", &BigBirdPegasusForCausalLM_family},
    {"bigbird_pegasus", "BigBirdPegasusModel", "FEATURE_EXTRACTION", &BigBirdPegasusModel_family},
    {"bigbird_pegasus", "BigBirdPegasusForSequenceClassification", "SEQ_CLS", &BigBirdPegasusForSequenceClassification_family},
    {"bigbird_pegasus", "BigBirdPegasusForQuestionAnswering", "QUESTION_ANS", &BigBirdPegasusForQuestionAnswering_family},
    {"biogpt", "BioGptForCausalLM", "CAUSAL_LM", &BioGptForCausalLM_family},
    {"biogpt", "BioGptModel", "FEATURE_EXTRACTION", &BioGptModel_family},
    {"biogpt", "BioGptForSequenceClassification", "SEQ_CLS", &BioGptForSequenceClassification_family},
    {"biogpt", "BioGptForTokenClassification", "TOKEN_CLS", &BioGptForTokenClassification_family},
    {"bit", "BitForImageClassification", NULL, &BitForImageClassification_family},
    {"bit", "BitModel", "FEATURE_EXTRACTION", &BitModel_family},
    {"bitnet", "BitNetForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"bitnet", "BitNetModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"blenderbot", "BlenderbotForConditionalGeneration", "SEQ_2_SEQ_LM", &BigBirdPegasusForConditionalGeneration_family},
    {"blenderbot", "BlenderbotForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"blenderbot", "BlenderbotModel", "FEATURE_EXTRACTION", &BigBirdPegasusModel_family},
    {"blenderbot-small", "BlenderbotSmallForConditionalGeneration", "SEQ_2_SEQ_LM", &BigBirdPegasusForConditionalGeneration_family},
    {"blenderbot-small", "BlenderbotSmallForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"blenderbot-small", "BlenderbotSmallModel", "FEATURE_EXTRACTION", &BigBirdPegasusModel_family},
    {"blip", "BlipForConditionalGeneration", NULL, &BlipForConditionalGeneration_family},
    {"blip", "BlipModel", "FEATURE_EXTRACTION", &BlipModel_family},
    {"blip-2", "Blip2ForConditionalGeneration", NULL, &Blip2ForConditionalGeneration_family},
    {"blip-2", "Blip2Model", "FEATURE_EXTRACTION", &Blip2ForConditionalGeneration_family},
    {"blip_2_qformer", "Blip2QFormerModel", "FEATURE_EXTRACTION", &Blip2QFormerModel_family},
    {"bloom", "BloomForCausalLM", "CAUSAL_LM", &BloomForCausalLM_family},
    {"bloom", "BloomModel", "FEATURE_EXTRACTION", &BloomModel_family},
    {"bloom", "BloomForSequenceClassification", "SEQ_CLS", &BloomForSequenceClassification_family},
    {"bloom", "BloomForTokenClassification", "TOKEN_CLS", &BloomForTokenClassification_family},
    {"bloom", "BloomForQuestionAnswering", "QUESTION_ANS", &BloomForQuestionAnswering_family},
    {"blt", "BltForCausalLM", "CAUSAL_LM", &BltForCausalLM_family},
    {"blt", "BltModel", "FEATURE_EXTRACTION", &BltModel_family},
    {"bridgetower", "BridgeTowerModel", "FEATURE_EXTRACTION", &BridgeTowerModel_family},
    {"bros", "BrosModel", "FEATURE_EXTRACTION", &BrosModel_family},
    {"bros", "BrosForTokenClassification", "TOKEN_CLS", &BrosForTokenClassification_family},
    {"camembert", "CamembertForMaskedLM", NULL, &CamembertForMaskedLM_family},
    {"camembert", "CamembertForCausalLM", "CAUSAL_LM", &CamembertForMaskedLM_family},
    {"camembert", "CamembertModel", "FEATURE_EXTRACTION", &CamembertModel_family},
    {"camembert", "CamembertForSequenceClassification", "SEQ_CLS", &CamembertForSequenceClassification_family},
    {"camembert", "CamembertForTokenClassification", "TOKEN_CLS", &CamembertForTokenClassification_family},
    {"camembert", "CamembertForQuestionAnswering", "QUESTION_ANS", &CamembertForQuestionAnswering_family},
    {"canary", "CanaryForConditionalGeneration", NULL, &CanaryForConditionalGeneration_family},
    {"canary", "CanaryModel", "FEATURE_EXTRACTION", &CanaryModel_family},
    {"canine", "CanineModel", "FEATURE_EXTRACTION", &CanineModel_family},
    {"canine", "CanineForSequenceClassification", "SEQ_CLS", &CanineForSequenceClassification_family},
    {"canine", "CanineForTokenClassification", "TOKEN_CLS", &CanineForSequenceClassification_family},
    {"canine", "CanineForQuestionAnswering", "QUESTION_ANS", &CanineForQuestionAnswering_family},
    {"chameleon", "ChameleonForConditionalGeneration", NULL, &ApertusForCausalLM_family},
    {"chameleon", "ChameleonModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"chinese_clip", "ChineseCLIPModel", "FEATURE_EXTRACTION", &ChineseCLIPModel_family},
    {"chinese_clip_vision_model", "ChineseCLIPVisionModel", "FEATURE_EXTRACTION", &ChineseCLIPVisionModel_family},
    {"clap", "ClapModel", "FEATURE_EXTRACTION", &ClapModel_family},
    {"clip", "CLIPForImageClassification", NULL, &CLIPForImageClassification_family},
    {"clip", "CLIPModel", "FEATURE_EXTRACTION", &CLIPModel_family},
    {"clip_text_model", "CLIPTextModel", "FEATURE_EXTRACTION", &CLIPTextModel_family},
    {"clip_vision_model", "CLIPVisionModel", "FEATURE_EXTRACTION", &CLIPVisionModel_family},
    {"clipseg", "CLIPSegModel", "FEATURE_EXTRACTION", &CLIPModel_family},
    {"clvp", "ClvpModelForConditionalGeneration", "FEATURE_EXTRACTION", &ClvpModelForConditionalGeneration_family},
    {"codegen", "CodeGenForCausalLM", "CAUSAL_LM", &CodeGenForCausalLM_family},
    {"codegen", "CodeGenModel", "FEATURE_EXTRACTION", &CodeGenModel_family},
    {"cohere", "CohereForCausalLM", "CAUSAL_LM", &CohereForCausalLM_family},
    {"cohere", "CohereModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"cohere2", "Cohere2ForCausalLM", "CAUSAL_LM", &Cohere2ForCausalLM_family},
    {"cohere2", "Cohere2Model", "FEATURE_EXTRACTION", &Cohere2Model_family},
    {"cohere2_moe", "Cohere2MoeForCausalLM", "CAUSAL_LM", &Cohere2MoeForCausalLM_family},
    {"cohere2_moe", "Cohere2MoeModel", "FEATURE_EXTRACTION", &Cohere2MoeModel_family},
    {"cohere2_vision", "Cohere2VisionForConditionalGeneration", NULL, &Cohere2VisionForConditionalGeneration_family},
    {"cohere2_vision", "Cohere2VisionModel", "FEATURE_EXTRACTION", &Cohere2VisionModel_family},
    {"cohere_asr", "CohereAsrForConditionalGeneration", NULL, &CohereAsrForConditionalGeneration_family},
    {"cohere_asr", "CohereAsrModel", "FEATURE_EXTRACTION", &CohereAsrModel_family},
    {"cohere_asr_v2", "CohereAsrV2ForConditionalGeneration", NULL, &CohereAsrV2ForConditionalGeneration_family},
    {"cohere_asr_v2", "CohereAsrV2Model", "FEATURE_EXTRACTION", &CohereAsrV2Model_family},
    {"cohere_asr_v2_encoder", "CohereAsrV2Encoder", "FEATURE_EXTRACTION", &CohereAsrV2Encoder_family},
    {"cohere_compass_vision", "CohereCompassVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"colmodernvbert", "ColModernVBertForRetrieval", NULL, &ColModernVBertForRetrieval_family},
    {"colpali", "ColPaliForRetrieval", NULL, &ColPaliForRetrieval_family},
    {"colqwen2", "ColQwen2ForRetrieval", NULL, &ColQwen2ForRetrieval_family},
    {"convbert", "ConvBertForMaskedLM", NULL, &ConvBertForMaskedLM_family},
    {"convbert", "ConvBertModel", "FEATURE_EXTRACTION", &ConvBertModel_family},
    {"convbert", "ConvBertForSequenceClassification", "SEQ_CLS", &ConvBertForSequenceClassification_family},
    {"convbert", "ConvBertForTokenClassification", "TOKEN_CLS", &ConvBertForTokenClassification_family},
    {"convbert", "ConvBertForQuestionAnswering", "QUESTION_ANS", &ConvBertForQuestionAnswering_family},
    {"convnext", "ConvNextForImageClassification", NULL, &ConvNextForImageClassification_family},
    {"convnext", "ConvNextModel", "FEATURE_EXTRACTION", &ConvNextModel_family},
    {"convnextv2", "ConvNextV2ForImageClassification", NULL, &ConvNextV2ForImageClassification_family},
    {"convnextv2", "ConvNextV2Model", "FEATURE_EXTRACTION", &ConvNextV2Model_family},
    {"cosmos3_edge", "Cosmos3EdgeForConditionalGeneration", NULL, &Cosmos3EdgeForConditionalGeneration_family},
    {"cosmos3_edge", "Cosmos3EdgeModel", "FEATURE_EXTRACTION", &Cosmos3EdgeModel_family},
    {"cosmos3_edge_text", "Cosmos3EdgeTextModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"cosmos3_edge_vision", "Cosmos3EdgeVisionModel", "FEATURE_EXTRACTION", &Cosmos3EdgeVisionModel_family},
    {"cosmos3_omni", "Cosmos3OmniForConditionalGeneration", NULL, &Cosmos3OmniForConditionalGeneration_family},
    {"cosmos3_omni", "Cosmos3OmniModel", "FEATURE_EXTRACTION", &Cosmos3OmniModel_family},
    {"cpmant", "CpmAntForCausalLM", "CAUSAL_LM", &CpmAntForCausalLM_family},
    {"cpmant", "CpmAntModel", "FEATURE_EXTRACTION", &CpmAntModel_family},
    {"csm", "CsmForConditionalGeneration", "FEATURE_EXTRACTION", &CsmForConditionalGeneration_family},
    {"ctrl", "CTRLLMHeadModel", "CAUSAL_LM", &CTRLLMHeadModel_family},
    {"ctrl", "CTRLModel", "FEATURE_EXTRACTION", &CTRLModel_family},
    {"ctrl", "CTRLForSequenceClassification", "SEQ_CLS", &CTRLForSequenceClassification_family},
    {"cvt", "CvtForImageClassification", NULL, &CvtForImageClassification_family},
    {"cvt", "CvtModel", "FEATURE_EXTRACTION", &CvtModel_family},
    {"cwm", "CwmForCausalLM", "CAUSAL_LM", &CwmForCausalLM_family},
    {"cwm", "CwmModel", "FEATURE_EXTRACTION", &CwmModel_family},
    {"d_fine", "DFineModel", "FEATURE_EXTRACTION", &DFineModel_family},
    {"dac", "DacModel", "FEATURE_EXTRACTION", &DacModel_family},
    {"data2vec-audio", "Data2VecAudioForCTC", NULL, &Data2VecAudioForCTC_family},
    {"data2vec-audio", "Data2VecAudioForSequenceClassification", NULL, &Data2VecAudioForSequenceClassification_family},
    {"data2vec-audio", "Data2VecAudioModel", "FEATURE_EXTRACTION", &Data2VecAudioModel_family},
    {"data2vec-text", "Data2VecTextForMaskedLM", NULL, &Data2VecTextForMaskedLM_family},
    {"data2vec-text", "Data2VecTextForCausalLM", "CAUSAL_LM", &Data2VecTextForMaskedLM_family},
    {"data2vec-text", "Data2VecTextModel", "FEATURE_EXTRACTION", &Data2VecTextModel_family},
    {"data2vec-text", "Data2VecTextForSequenceClassification", "SEQ_CLS", &Data2VecTextForSequenceClassification_family},
    {"data2vec-text", "Data2VecTextForTokenClassification", "TOKEN_CLS", &Data2VecTextForTokenClassification_family},
    {"data2vec-text", "Data2VecTextForQuestionAnswering", "QUESTION_ANS", &Data2VecTextForQuestionAnswering_family},
    {"data2vec-vision", "Data2VecVisionForImageClassification", NULL, &Data2VecVisionForImageClassification_family},
    {"data2vec-vision", "Data2VecVisionModel", "FEATURE_EXTRACTION", &Data2VecVisionModel_family},
    {"dbrx", "DbrxForCausalLM", "CAUSAL_LM", &DbrxForCausalLM_family},
    {"dbrx", "DbrxModel", "FEATURE_EXTRACTION", &DbrxModel_family},
    {"deberta", "DebertaForMaskedLM", NULL, &DebertaForMaskedLM_family},
    {"deberta", "DebertaModel", "FEATURE_EXTRACTION", &DebertaModel_family},
    {"deberta", "DebertaForSequenceClassification", "SEQ_CLS", &DebertaForSequenceClassification_family},
    {"deberta", "DebertaForTokenClassification", "TOKEN_CLS", &DebertaForSequenceClassification_family},
    {"deberta", "DebertaForQuestionAnswering", "QUESTION_ANS", &DebertaForQuestionAnswering_family},
    {"deberta-v2", "DebertaV2ForMaskedLM", NULL, &DebertaForMaskedLM_family},
    {"deberta-v2", "DebertaV2Model", "FEATURE_EXTRACTION", &DebertaModel_family},
    {"deberta-v2", "DebertaV2ForSequenceClassification", "SEQ_CLS", &DebertaForSequenceClassification_family},
    {"deberta-v2", "DebertaV2ForTokenClassification", "TOKEN_CLS", &DebertaForSequenceClassification_family},
    {"deberta-v2", "DebertaV2ForQuestionAnswering", "QUESTION_ANS", &DebertaForQuestionAnswering_family},
    {"decision_transformer", "DecisionTransformerModel", "FEATURE_EXTRACTION", &DecisionTransformerModel_family},
    {"deepseek_v2", "DeepseekV2ForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"deepseek_v2", "DeepseekV2Model", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"deepseek_v2", "DeepseekV2ForSequenceClassification", "SEQ_CLS", &DeepseekV2ForSequenceClassification_family},
    {"deepseek_v3", "DeepseekV3ForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"deepseek_v3", "DeepseekV3Model", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"deepseek_v3", "DeepseekV3ForSequenceClassification", "SEQ_CLS", &DeepseekV2ForSequenceClassification_family},
    {"deepseek_v3", "DeepseekV3ForTokenClassification", "TOKEN_CLS", &DeepseekV2ForSequenceClassification_family},
    {"deepseek_v32", "DeepseekV32ForCausalLM", "CAUSAL_LM", &DeepseekV32ForCausalLM_family},
    {"deepseek_v32", "DeepseekV32Model", "FEATURE_EXTRACTION", &DeepseekV32Model_family},
    {"deepseek_v4", "DeepseekV4ForCausalLM", "CAUSAL_LM", &DeepseekV4ForCausalLM_family},
    {"deepseek_v4", "DeepseekV4Model", "FEATURE_EXTRACTION", &DeepseekV4Model_family},
    {"deepseek_vl", "DeepseekVLForConditionalGeneration", NULL, &DeepseekVLForConditionalGeneration_family},
    {"deepseek_vl", "DeepseekVLModel", "FEATURE_EXTRACTION", &DeepseekVLModel_family},
    {"deepseek_vl_hybrid", "DeepseekVLHybridForConditionalGeneration", NULL, &DeepseekVLHybridForConditionalGeneration_family},
    {"deepseek_vl_hybrid", "DeepseekVLHybridModel", "FEATURE_EXTRACTION", &DeepseekVLHybridModel_family},
    {"deimv2", "Deimv2Model", "FEATURE_EXTRACTION", &Deimv2Model_family},
    {"deit", "DeiTForImageClassification", NULL, &DeiTForImageClassification_family},
    {"deit", "DeiTForImageClassificationWithTeacher", NULL, &DeiTForImageClassificationWithTeacher_family},
    {"deit", "DeiTModel", "FEATURE_EXTRACTION", &DeiTModel_family},
    {"depth_pro", "DepthProModel", "FEATURE_EXTRACTION", &DepthProModel_family},
    {"dia", "DiaForConditionalGeneration", NULL, &DiaForConditionalGeneration_family},
    {"dia", "DiaModel", "FEATURE_EXTRACTION", &DiaModel_family},
    {"diffllama", "DiffLlamaForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"diffllama", "DiffLlamaModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"diffllama", "DiffLlamaForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"diffllama", "DiffLlamaForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"diffllama", "DiffLlamaForQuestionAnswering", "QUESTION_ANS", &ArceeForQuestionAnswering_family},
    {"diffusion_gemma", "DiffusionGemmaForBlockDiffusion", NULL, &DiffusionGemmaForBlockDiffusion_family},
    {"diffusion_gemma", "DiffusionGemmaModel", "FEATURE_EXTRACTION", &DiffusionGemmaModel_family},
    {"dinov2", "Dinov2ForImageClassification", NULL, &Dinov2ForImageClassification_family},
    {"dinov2", "Dinov2Model", "FEATURE_EXTRACTION", &Dinov2Model_family},
    {"dinov2_with_registers", "Dinov2WithRegistersForImageClassification", NULL, &Dinov2WithRegistersForImageClassification_family},
    {"dinov2_with_registers", "Dinov2WithRegistersModel", "FEATURE_EXTRACTION", &Dinov2WithRegistersModel_family},
    {"dinov3_convnext", "DINOv3ConvNextModel", "FEATURE_EXTRACTION", &DINOv3ConvNextModel_family},
    {"dinov3_vit", "DINOv3ViTModel", "FEATURE_EXTRACTION", &DINOv3ViTModel_family},
    {"distilbert", "DistilBertForMaskedLM", NULL, &DistilBertForMaskedLM_family},
    {"distilbert", "DistilBertModel", "FEATURE_EXTRACTION", &DistilBertModel_family},
    {"distilbert", "DistilBertForSequenceClassification", "SEQ_CLS", &DistilBertForSequenceClassification_family},
    {"distilbert", "DistilBertForTokenClassification", "TOKEN_CLS", &DistilBertForSequenceClassification_family},
    {"distilbert", "DistilBertForQuestionAnswering", "QUESTION_ANS", &DistilBertForQuestionAnswering_family},
    {"doge", "DogeForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"doge", "DogeModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"doge", "DogeForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"donut-swin", "DonutSwinForImageClassification", NULL, &DonutSwinForImageClassification_family},
    {"donut-swin", "DonutSwinModel", "FEATURE_EXTRACTION", &DonutSwinModel_family},
    {"dory", "DoryForCausalLM", "CAUSAL_LM", &DoryForCausalLM_family},
    {"dory", "DoryModel", "FEATURE_EXTRACTION", &DoryModel_family},
    {"dots1", "Dots1ForCausalLM", "CAUSAL_LM", &Dots1ForCausalLM_family},
    {"dots1", "Dots1Model", "FEATURE_EXTRACTION", &Dots1Model_family},
    {"dots3_note", "Dots3NoteForConditionalGeneration", NULL, &Dots3NoteForConditionalGeneration_family},
    {"dots3_note", "Dots3NoteForCausalLM", "CAUSAL_LM", &Dots3NoteForCausalLM_family},
    {"dots3_note", "Dots3NoteModel", "FEATURE_EXTRACTION", &Dots3NoteModel_family},
    {"dots3_note_text", "Dots3NoteForCausalLM", "CAUSAL_LM", &Dots3NoteForCausalLM_family},
    {"dots3_note_text", "Dots3NoteTextModel", "FEATURE_EXTRACTION", &BeamModel_family},
    {"dpr", "DPRQuestionEncoder", "FEATURE_EXTRACTION", &DPRQuestionEncoder_family},
    {"dpt", "DPTModel", "FEATURE_EXTRACTION", &DPTModel_family},
    {"edgetam", "EdgeTamModel", "FEATURE_EXTRACTION", &EdgeTamModel_family},
    {"edgetam_video", "EdgeTamVideoModel", "FEATURE_EXTRACTION", &EdgeTamVideoModel_family},
    {"edgetam_vision_model", "EdgeTamVisionModel", "FEATURE_EXTRACTION", &EdgeTamVisionModel_family},
    {"efficientloftr", "EfficientLoFTRModel", "FEATURE_EXTRACTION", &EfficientLoFTRModel_family},
    {"efficientnet", "EfficientNetForImageClassification", NULL, &EfficientNetForImageClassification_family},
    {"efficientnet", "EfficientNetModel", "FEATURE_EXTRACTION", &EfficientNetModel_family},
    {"electra", "ElectraForMaskedLM", NULL, &ElectraForMaskedLM_family},
    {"electra", "ElectraForCausalLM", "CAUSAL_LM", &ElectraForMaskedLM_family},
    {"electra", "ElectraForPreTraining", NULL, &ElectraForPreTraining_family},
    {"electra", "ElectraModel", "FEATURE_EXTRACTION", &ElectraModel_family},
    {"electra", "ElectraForSequenceClassification", "SEQ_CLS", &ElectraForSequenceClassification_family},
    {"electra", "ElectraForTokenClassification", "TOKEN_CLS", &ElectraForTokenClassification_family},
    {"electra", "ElectraForQuestionAnswering", "QUESTION_ANS", &ElectraForPreTraining_family},
    {"embedding_gemma2", "EmbeddingGemma2Model", "FEATURE_EXTRACTION", &EmbeddingGemma2Model_family},
    {"embedding_gemma2_text", "EmbeddingGemma2TextModel", "FEATURE_EXTRACTION", &EmbeddingGemma2TextModel_family},
    {"emu3", "Emu3ForConditionalGeneration", NULL, &Emu3ForConditionalGeneration_family},
    {"emu3", "Emu3ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"emu3", "Emu3Model", "FEATURE_EXTRACTION", &Emu3Model_family},
    {"encodec", "EncodecModel", "FEATURE_EXTRACTION", &EncodecModel_family},
    {"ergo", "ErgoForCausalLM", "CAUSAL_LM", &ErgoForCausalLM_family},
    {"ergo", "ErgoModel", "FEATURE_EXTRACTION", &ErgoModel_family},
    {"ernie", "ErnieForMaskedLM", NULL, &ErnieForMaskedLM_family},
    {"ernie", "ErnieForCausalLM", "CAUSAL_LM", &ErnieForCausalLM_family},
    {"ernie", "ErnieForPreTraining", NULL, &ErnieForMaskedLM_family},
    {"ernie", "ErnieModel", "FEATURE_EXTRACTION", &ErnieModel_family},
    {"ernie", "ErnieForSequenceClassification", "SEQ_CLS", &ErnieForSequenceClassification_family},
    {"ernie", "ErnieForTokenClassification", "TOKEN_CLS", &ErnieForSequenceClassification_family},
    {"ernie", "ErnieForQuestionAnswering", "QUESTION_ANS", &ErnieForQuestionAnswering_family},
    {"ernie4_5", "Ernie4_5ForCausalLM", "CAUSAL_LM", &CohereForCausalLM_family},
    {"ernie4_5", "Ernie4_5Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"ernie4_5_moe", "Ernie4_5_MoeForCausalLM", "CAUSAL_LM", &Ernie4_5_MoeForCausalLM_family},
    {"ernie4_5_moe", "Ernie4_5_MoeModel", "FEATURE_EXTRACTION", &Ernie4_5_MoeModel_family},
    {"ernie4_5_vl_moe", "Ernie4_5_VLMoeForConditionalGeneration", NULL, &Ernie4_5_VLMoeForConditionalGeneration_family},
    {"ernie4_5_vl_moe", "Ernie4_5_VLMoeModel", "FEATURE_EXTRACTION", &Ernie4_5_VLMoeModel_family},
    {"esm", "EsmForMaskedLM", NULL, &EsmForMaskedLM_family},
    {"esm", "EsmModel", "FEATURE_EXTRACTION", &EsmModel_family},
    {"esm", "EsmForSequenceClassification", "SEQ_CLS", &EsmForSequenceClassification_family},
    {"esm", "EsmForTokenClassification", "TOKEN_CLS", &EsmForTokenClassification_family},
    {"esmc", "EsmcForMaskedLM", NULL, &EsmcForMaskedLM_family},
    {"esmc", "EsmcModel", "FEATURE_EXTRACTION", &EsmcModel_family},
    {"esmc", "EsmcForSequenceClassification", "SEQ_CLS", &EsmcForSequenceClassification_family},
    {"esmc", "EsmcForTokenClassification", "TOKEN_CLS", &EsmcForTokenClassification_family},
    {"eurobert", "EuroBertForMaskedLM", NULL, &ApertusForCausalLM_family},
    {"eurobert", "EuroBertModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"eurobert", "EuroBertForSequenceClassification", "SEQ_CLS", &EuroBertForSequenceClassification_family},
    {"eurobert", "EuroBertForTokenClassification", "TOKEN_CLS", &EuroBertForSequenceClassification_family},
    {"evolla", "EvollaForProteinText2Text", NULL, &EvollaForProteinText2Text_family},
    {"evolla", "EvollaModel", "FEATURE_EXTRACTION", &EvollaModel_family},
    {"exaone", "LlamaForCausalLM", "CAUSAL_LM", &LlamaForCausalLM_family},
    {"exaone", "LlamaModel", "FEATURE_EXTRACTION", &LlamaModel_family},
    {"exaone4", "Exaone4ForCausalLM", "CAUSAL_LM", &Exaone4ForCausalLM_family},
    {"exaone4", "Exaone4Model", "FEATURE_EXTRACTION", &Cohere2Model_family},
    {"exaone4", "Exaone4ForSequenceClassification", "SEQ_CLS", &Exaone4ForSequenceClassification_family},
    {"exaone4", "Exaone4ForTokenClassification", "TOKEN_CLS", &Exaone4ForSequenceClassification_family},
    {"exaone4", "Exaone4ForQuestionAnswering", "QUESTION_ANS", &Exaone4ForQuestionAnswering_family},
    {"exaone4_5", "Exaone4_5_ForConditionalGeneration", NULL, &Exaone4_5_ForConditionalGeneration_family},
    {"exaone4_5", "Exaone4_5_Model", "FEATURE_EXTRACTION", &Exaone4_5_Model_family},
    {"exaone4_5_vision", "Exaone4_5_VisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"exaone_moe", "ExaoneMoeForCausalLM", "CAUSAL_LM", &ExaoneMoeForCausalLM_family},
    {"exaone_moe", "ExaoneMoeModel", "FEATURE_EXTRACTION", &ExaoneMoeModel_family},
    {"falcon", "FalconForCausalLM", "CAUSAL_LM", &FalconForCausalLM_family},
    {"falcon", "FalconModel", "FEATURE_EXTRACTION", &FalconModel_family},
    {"falcon", "FalconForSequenceClassification", "SEQ_CLS", &FalconForSequenceClassification_family},
    {"falcon", "FalconForTokenClassification", "TOKEN_CLS", &FalconForTokenClassification_family},
    {"falcon", "FalconForQuestionAnswering", "QUESTION_ANS", &FalconForQuestionAnswering_family},
    {"falcon_h1", "FalconH1ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"falcon_h1", "FalconH1Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"falcon_mamba", "FalconMambaForCausalLM", "CAUSAL_LM", &FalconMambaForCausalLM_family},
    {"falcon_mamba", "FalconMambaModel", "FEATURE_EXTRACTION", &FalconMambaModel_family},
    {"fast_vlm", "FastVlmForConditionalGeneration", NULL, &FastVlmForConditionalGeneration_family},
    {"fast_vlm", "FastVlmModel", "FEATURE_EXTRACTION", &FastVlmModel_family},
    {"fastspeech2_conformer", "FastSpeech2ConformerModel", "FEATURE_EXTRACTION", &FastSpeech2ConformerModel_family},
    {"fastspeech2_conformer_with_hifigan", "FastSpeech2ConformerWithHifiGan", "FEATURE_EXTRACTION", &FastSpeech2ConformerWithHifiGan_family},
    {"flaubert", "FlaubertWithLMHeadModel", NULL, &FlaubertWithLMHeadModel_family},
    {"flaubert", "FlaubertModel", "FEATURE_EXTRACTION", &FlaubertModel_family},
    {"flaubert", "FlaubertForSequenceClassification", "SEQ_CLS", &FlaubertForSequenceClassification_family},
    {"flaubert", "FlaubertForTokenClassification", "TOKEN_CLS", &FlaubertForTokenClassification_family},
    {"flaubert", "FlaubertForQuestionAnsweringSimple", "QUESTION_ANS", &FlaubertForQuestionAnsweringSimple_family},
    {"flava", "FlavaForPreTraining", NULL, &FlavaForPreTraining_family},
    {"flava", "FlavaModel", "FEATURE_EXTRACTION", &FlavaModel_family},
    {"flex_olmo", "FlexOlmoForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"flex_olmo", "FlexOlmoModel", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"flint", "FlintForCausalLM", "CAUSAL_LM", &FlintForCausalLM_family},
    {"flint", "FlintModel", "FEATURE_EXTRACTION", &FlintModel_family},
    {"florence2", "Florence2ForConditionalGeneration", NULL, &Florence2ForConditionalGeneration_family},
    {"florence2", "Florence2Model", "FEATURE_EXTRACTION", &Florence2Model_family},
    {"fnet", "FNetForMaskedLM", NULL, &FNetForMaskedLM_family},
    {"fnet", "FNetForPreTraining", NULL, &FNetForMaskedLM_family},
    {"fnet", "FNetModel", "FEATURE_EXTRACTION", &FNetModel_family},
    {"fnet", "FNetForSequenceClassification", "SEQ_CLS", &FNetForSequenceClassification_family},
    {"fnet", "FNetForTokenClassification", "TOKEN_CLS", &FNetForSequenceClassification_family},
    {"fnet", "FNetForQuestionAnswering", "QUESTION_ANS", &FNetForQuestionAnswering_family},
    {"focalnet", "FocalNetForImageClassification", NULL, &FocalNetForImageClassification_family},
    {"focalnet", "FocalNetModel", "FEATURE_EXTRACTION", &FocalNetModel_family},
    {"fsmt", "FSMTForConditionalGeneration", "SEQ_2_SEQ_LM", &FSMTForConditionalGeneration_family},
    {"fsmt", "FSMTModel", "FEATURE_EXTRACTION", &FSMTModel_family},
    {"fun_asr_nano", "FunAsrNanoForConditionalGeneration", NULL, &FunAsrNanoForConditionalGeneration_family},
    {"fun_asr_nano", "FunAsrNanoModel", "FEATURE_EXTRACTION", &FunAsrNanoModel_family},
    {"fun_asr_nano_encoder", "FunAsrNanoEncoder", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"funnel", "FunnelForMaskedLM", NULL, &FunnelForMaskedLM_family},
    {"funnel", "FunnelForPreTraining", NULL, &FunnelForPreTraining_family},
    {"funnel", "FunnelModel", "FEATURE_EXTRACTION", &FunnelModel_family},
    {"funnel", "FunnelBaseModel", "FEATURE_EXTRACTION", &FunnelBaseModel_family},
    {"funnel", "FunnelForSequenceClassification", "SEQ_CLS", &FunnelForSequenceClassification_family},
    {"funnel", "FunnelForTokenClassification", "TOKEN_CLS", &FunnelForTokenClassification_family},
    {"funnel", "FunnelForQuestionAnswering", "QUESTION_ANS", &FunnelForPreTraining_family},
    {"fuyu", "FuyuForCausalLM", "CAUSAL_LM", &FuyuForCausalLM_family},
    {"fuyu", "FuyuModel", "FEATURE_EXTRACTION", &FuyuModel_family},
    {"gemma", "GemmaForCausalLM", "CAUSAL_LM", &CohereForCausalLM_family},
    {"gemma", "GemmaModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"gemma", "GemmaForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"gemma", "GemmaForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"gemma2", "Gemma2ForCausalLM", "CAUSAL_LM", &Gemma2ForCausalLM_family},
    {"gemma2", "Gemma2Model", "FEATURE_EXTRACTION", &Gemma2Model_family},
    {"gemma2", "Gemma2ForSequenceClassification", "SEQ_CLS", &Gemma2ForSequenceClassification_family},
    {"gemma2", "Gemma2ForTokenClassification", "TOKEN_CLS", &Gemma2ForSequenceClassification_family},
    {"gemma3", "Gemma3ForConditionalGeneration", "CAUSAL_LM", &Gemma3ForConditionalGeneration_family},
    {"gemma3", "Gemma3Model", "FEATURE_EXTRACTION", &Gemma3Model_family},
    {"gemma3", "Gemma3ForSequenceClassification", "SEQ_CLS", &Gemma3ForSequenceClassification_family},
    {"gemma3_text", "Gemma3ForCausalLM", "CAUSAL_LM", &Gemma3ForCausalLM_family},
    {"gemma3_text", "Gemma3TextModel", "FEATURE_EXTRACTION", &EmbeddingGemma2TextModel_family},
    {"gemma3_text", "Gemma3TextForSequenceClassification", "SEQ_CLS", &Gemma3TextForSequenceClassification_family},
    {"gemma3n_audio", "Gemma3nAudioEncoder", "FEATURE_EXTRACTION", &Gemma3nAudioEncoder_family},
    {"gemma3n_text", "Gemma3nForCausalLM", "CAUSAL_LM", &Gemma3nForCausalLM_family},
    {"gemma3n_text", "Gemma3nTextModel", "FEATURE_EXTRACTION", &Gemma3nTextModel_family},
    {"gemma4", "Gemma4ForConditionalGeneration", "CAUSAL_LM", &Gemma4ForConditionalGeneration_family},
    {"gemma4", "Gemma4Model", "FEATURE_EXTRACTION", &EmbeddingGemma2Model_family},
    {"gemma4_audio", "Gemma4AudioModel", "FEATURE_EXTRACTION", &Gemma4AudioModel_family},
    {"gemma4_text", "Gemma4ForCausalLM", "CAUSAL_LM", &Gemma3ForCausalLM_family},
    {"gemma4_text", "Gemma4TextModel", "FEATURE_EXTRACTION", &EmbeddingGemma2TextModel_family},
    {"gemma4_unified", "Gemma4UnifiedForConditionalGeneration", "CAUSAL_LM", &Gemma4UnifiedForConditionalGeneration_family},
    {"gemma4_unified", "Gemma4UnifiedModel", "FEATURE_EXTRACTION", &Gemma4UnifiedModel_family},
    {"gemma4_unified_assistant", "Gemma4UnifiedAssistantForCausalLM", "CAUSAL_LM", &Gemma4UnifiedAssistantForCausalLM_family},
    {"gemma4_unified_text", "Gemma4UnifiedForCausalLM", "CAUSAL_LM", &Gemma3ForCausalLM_family},
    {"gemma4_unified_text", "Gemma4UnifiedTextModel", "FEATURE_EXTRACTION", &EmbeddingGemma2TextModel_family},
    {"gemma4_vision", "Gemma4VisionModel", "FEATURE_EXTRACTION", &Cosmos3EdgeVisionModel_family},
    {"git", "GitForCausalLM", "CAUSAL_LM", &GitForCausalLM_family},
    {"git", "GitModel", "FEATURE_EXTRACTION", &GitModel_family},
    {"glm", "GlmForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"glm", "GlmModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"glm", "GlmForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"glm", "GlmForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"glm4", "Glm4ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"glm4", "Glm4Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"glm4", "Glm4ForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"glm4", "Glm4ForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"glm46v", "Glm46VForConditionalGeneration", NULL, &Glm46VForConditionalGeneration_family},
    {"glm46v", "Glm46VModel", "FEATURE_EXTRACTION", &Glm46VModel_family},
    {"glm4_moe", "Glm4MoeForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"glm4_moe", "Glm4MoeModel", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"glm4_moe_lite", "Glm4MoeLiteForCausalLM", "CAUSAL_LM", &Glm4MoeLiteForCausalLM_family},
    {"glm4_moe_lite", "Glm4MoeLiteModel", "FEATURE_EXTRACTION", &Glm4MoeLiteModel_family},
    {"glm4v", "Glm4vForConditionalGeneration", NULL, &Glm46VForConditionalGeneration_family},
    {"glm4v", "Glm4vModel", "FEATURE_EXTRACTION", &Glm46VModel_family},
    {"glm4v_moe", "Glm4vMoeForConditionalGeneration", NULL, &Glm4vMoeForConditionalGeneration_family},
    {"glm4v_moe", "Glm4vMoeModel", "FEATURE_EXTRACTION", &Glm4vMoeModel_family},
    {"glm4v_moe_text", "Glm4vMoeTextModel", "FEATURE_EXTRACTION", &Glm4vMoeTextModel_family},
    {"glm4v_moe_vision", "Glm4vMoeVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"glm4v_text", "Glm4vTextModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"glm4v_vision", "Glm4vVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"glm5_next", "Glm5NextForConditionalGeneration", NULL, &Glm5NextForConditionalGeneration_family},
    {"glm5_next", "Glm5NextModel", "FEATURE_EXTRACTION", &Glm5NextModel_family},
    {"glm5_next_text", "Glm5NextTextModel", "FEATURE_EXTRACTION", &Glm5NextTextModel_family},
    {"glm5_next_vision", "Glm5NextVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"glm_image", "GlmImageModel", "FEATURE_EXTRACTION", &Glm46VModel_family},
    {"glm_image_text", "GlmImageTextModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"glm_image_vision", "GlmImageVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"glm_image_vqmodel", "GlmImageVQVAE", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"glm_moe_dsa", "GlmMoeDsaForCausalLM", "CAUSAL_LM", &GlmMoeDsaForCausalLM_family},
    {"glm_moe_dsa", "GlmMoeDsaModel", "FEATURE_EXTRACTION", &GlmMoeDsaModel_family},
    {"glm_ocr", "GlmOcrForConditionalGeneration", NULL, &Glm46VForConditionalGeneration_family},
    {"glm_ocr", "GlmOcrModel", "FEATURE_EXTRACTION", &Glm46VModel_family},
    {"glm_ocr_text", "GlmOcrTextModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"glm_ocr_vision", "GlmOcrVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"glmasr", "GlmAsrForConditionalGeneration", "SEQ_2_SEQ_LM", &GlmAsrForConditionalGeneration_family},
    {"glmasr", "GlmAsrModel", "FEATURE_EXTRACTION", &GlmAsrModel_family},
    {"glmasr_encoder", "GlmAsrEncoder", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"glmga", "Glm46VForConditionalGeneration", NULL, &Glm46VForConditionalGeneration_family},
    {"glmga", "Glm46VModel", "FEATURE_EXTRACTION", &Glm46VModel_family},
    {"glpn", "GLPNModel", "FEATURE_EXTRACTION", &GLPNModel_family},
    {"got_ocr2", "GotOcr2ForConditionalGeneration", "CAUSAL_LM", &GotOcr2ForConditionalGeneration_family},
    {"got_ocr2", "GotOcr2Model", "FEATURE_EXTRACTION", &GotOcr2Model_family},
    {"gpt-sw3", "GPT2LMHeadModel", "CAUSAL_LM", &GPT2LMHeadModel_family},
    {"gpt-sw3", "GPT2Model", "FEATURE_EXTRACTION", &GPT2Model_family},
    {"gpt-sw3", "GPT2ForSequenceClassification", "SEQ_CLS", &GPT2ForSequenceClassification_family},
    {"gpt-sw3", "GPT2ForTokenClassification", "TOKEN_CLS", &GPT2ForTokenClassification_family},
    {"gpt2", "GPT2LMHeadModel", "CAUSAL_LM", &GPT2LMHeadModel_family},
    {"gpt2", "GPT2Model", "FEATURE_EXTRACTION", &GPT2Model_family},
    {"gpt2", "GPT2ForSequenceClassification", "SEQ_CLS", &GPT2ForSequenceClassification_family},
    {"gpt2", "GPT2ForTokenClassification", "TOKEN_CLS", &GPT2ForTokenClassification_family},
    {"gpt2", "GPT2ForQuestionAnswering", "QUESTION_ANS", &GPT2ForQuestionAnswering_family},
    {"gpt_bigcode", "GPTBigCodeForCausalLM", "CAUSAL_LM", &GPTBigCodeForCausalLM_family},
    {"gpt_bigcode", "GPTBigCodeModel", "FEATURE_EXTRACTION", &CodeGenModel_family},
    {"gpt_bigcode", "GPTBigCodeForSequenceClassification", "SEQ_CLS", &GPTBigCodeForSequenceClassification_family},
    {"gpt_bigcode", "GPTBigCodeForTokenClassification", "TOKEN_CLS", &GPTBigCodeForTokenClassification_family},
    {"gpt_neo", "GPTNeoForCausalLM", "CAUSAL_LM", &GPTNeoForCausalLM_family},
    {"gpt_neo", "GPTNeoModel", "FEATURE_EXTRACTION", &GPTNeoModel_family},
    {"gpt_neo", "GPTNeoForSequenceClassification", "SEQ_CLS", &GPTNeoForSequenceClassification_family},
    {"gpt_neo", "GPTNeoForTokenClassification", "TOKEN_CLS", &GPTNeoForTokenClassification_family},
    {"gpt_neo", "GPTNeoForQuestionAnswering", "QUESTION_ANS", &GPTNeoForQuestionAnswering_family},
    {"gpt_neox", "GPTNeoXForCausalLM", "CAUSAL_LM", &GPTNeoXForCausalLM_family},
    {"gpt_neox", "GPTNeoXModel", "FEATURE_EXTRACTION", &GPTNeoXModel_family},
    {"gpt_neox", "GPTNeoXForSequenceClassification", "SEQ_CLS", &GPTNeoXForSequenceClassification_family},
    {"gpt_neox", "GPTNeoXForTokenClassification", "TOKEN_CLS", &GPTNeoXForTokenClassification_family},
    {"gpt_neox", "GPTNeoXForQuestionAnswering", "QUESTION_ANS", &GPTNeoXForQuestionAnswering_family},
    {"gpt_neox_japanese", "GPTNeoXJapaneseForCausalLM", "CAUSAL_LM", &GPTNeoXJapaneseForCausalLM_family},
    {"gpt_neox_japanese", "GPTNeoXJapaneseModel", "FEATURE_EXTRACTION", &GPTNeoXJapaneseModel_family},
    {"gpt_oss", "GptOssForCausalLM", "CAUSAL_LM", &GptOssForCausalLM_family},
    {"gpt_oss", "GptOssModel", "FEATURE_EXTRACTION", &GptOssModel_family},
    {"gpt_oss", "GptOssForSequenceClassification", "SEQ_CLS", &GptOssForSequenceClassification_family},
    {"gpt_oss", "GptOssForTokenClassification", "TOKEN_CLS", &GptOssForSequenceClassification_family},
    {"gptj", "GPTJForCausalLM", "CAUSAL_LM", &CodeGenForCausalLM_family},
    {"gptj", "GPTJModel", "FEATURE_EXTRACTION", &CodeGenModel_family},
    {"gptj", "GPTJForSequenceClassification", "SEQ_CLS", &GPTBigCodeForSequenceClassification_family},
    {"gptj", "GPTJForQuestionAnswering", "QUESTION_ANS", &GPTJForQuestionAnswering_family},
    {"gradium_phonon_tts", "GradiumPhononTTSModel", "FEATURE_EXTRACTION", &GradiumPhononTTSModel_family},
    {"granite", "GraniteForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"granite", "GraniteModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"granite_docling", "GraniteDoclingForConditionalGeneration", NULL, &GraniteDoclingForConditionalGeneration_family},
    {"granite_docling", "GraniteDoclingModel", "FEATURE_EXTRACTION", &GraniteDoclingModel_family},
    {"granite_docling_text", "GraniteDoclingTextModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"granite_docling_vision", "GraniteDoclingVisionModel", "FEATURE_EXTRACTION", &Cosmos3EdgeVisionModel_family},
    {"granite_speech", "GraniteSpeechForConditionalGeneration", "SEQ_2_SEQ_LM", &GraniteSpeechForConditionalGeneration_family},
    {"granite_speech", "GraniteSpeechModel", "FEATURE_EXTRACTION", &GraniteSpeechModel_family},
    {"granite_speech5_ctc", "GraniteSpeech5ForCTC", "FEATURE_EXTRACTION", &GraniteSpeech5ForCTC_family},
    {"granite_speech5_encoder", "GraniteSpeech5Encoder", "FEATURE_EXTRACTION", &CohereAsrV2Encoder_family},
    {"granite_speech_plus", "GraniteSpeechPlusForConditionalGeneration", "SEQ_2_SEQ_LM", &GraniteSpeechForConditionalGeneration_family},
    {"granite_speech_plus", "GraniteSpeechPlusModel", "FEATURE_EXTRACTION", &GraniteSpeechModel_family},
    {"granite_swa", "GraniteSWAForCausalLM", "CAUSAL_LM", &GraniteSWAForCausalLM_family},
    {"granite_swa", "GraniteSWAModel", "FEATURE_EXTRACTION", &GraniteSWAModel_family},
    {"granitemoe", "GraniteMoeForCausalLM", "CAUSAL_LM", &GraniteMoeForCausalLM_family},
    {"granitemoe", "GraniteMoeModel", "FEATURE_EXTRACTION", &GraniteMoeModel_family},
    {"granitemoe_swa", "GraniteMoeSWAForCausalLM", "CAUSAL_LM", &GraniteMoeSWAForCausalLM_family},
    {"granitemoe_swa", "GraniteMoeSWAModel", "FEATURE_EXTRACTION", &GraniteMoeSWAModel_family},
    {"granitemoehybrid", "GraniteMoeHybridForCausalLM", "CAUSAL_LM", &GraniteMoeHybridForCausalLM_family},
    {"granitemoehybrid", "GraniteMoeHybridModel", "FEATURE_EXTRACTION", &GraniteMoeHybridModel_family},
    {"granitemoeshared", "GraniteMoeSharedForCausalLM", "CAUSAL_LM", &GraniteMoeForCausalLM_family},
    {"granitemoeshared", "GraniteMoeSharedModel", "FEATURE_EXTRACTION", &GraniteMoeModel_family},
    {"grounding-dino", "GroundingDinoModel", "FEATURE_EXTRACTION", &GroundingDinoModel_family},
    {"groupvit", "GroupViTModel", "FEATURE_EXTRACTION", &GroupViTModel_family},
    {"gte", "GteForMaskedLM", NULL, &GteForMaskedLM_family},
    {"gte", "GteModel", "FEATURE_EXTRACTION", &GteModel_family},
    {"gte", "GteForSequenceClassification", "SEQ_CLS", &GteForSequenceClassification_family},
    {"gte", "GteForTokenClassification", "TOKEN_CLS", &GteForSequenceClassification_family},
    {"helium", "HeliumForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"helium", "HeliumModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"helium", "HeliumForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"helium", "HeliumForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"hgnet_v2", "HGNetV2ForImageClassification", NULL, &HGNetV2ForImageClassification_family},
    {"hgnet_v2", "HGNetV2Backbone", "FEATURE_EXTRACTION", &HGNetV2Backbone_family},
    {"hiera", "HieraForImageClassification", NULL, &HieraForImageClassification_family},
    {"hiera", "HieraModel", "FEATURE_EXTRACTION", &HieraModel_family},
    {"higgs_audio_v2", "HiggsAudioV2ForConditionalGeneration", "FEATURE_EXTRACTION", &HiggsAudioV2ForConditionalGeneration_family},
    {"hrm_text", "HrmTextForCausalLM", "CAUSAL_LM", &HrmTextForCausalLM_family},
    {"hrm_text", "HrmTextModel", "FEATURE_EXTRACTION", &HrmTextModel_family},
    {"hubert", "HubertForCTC", NULL, &HubertForCTC_family},
    {"hubert", "HubertForSequenceClassification", NULL, &HubertForSequenceClassification_family},
    {"hubert", "HubertModel", "FEATURE_EXTRACTION", &HubertModel_family},
    {"hunyuan_v1_dense", "HunYuanDenseV1ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"hunyuan_v1_dense", "HunYuanDenseV1Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"hunyuan_v1_dense", "HunYuanDenseV1ForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"hunyuan_v1_moe", "HunYuanMoEV1ForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"hunyuan_v1_moe", "HunYuanMoEV1Model", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"hunyuan_v1_moe", "HunYuanMoEV1ForSequenceClassification", "SEQ_CLS", &DeepseekV2ForSequenceClassification_family},
    {"hunyuan_vl", "HunYuanVLForConditionalGeneration", NULL, &HunYuanVLForConditionalGeneration_family},
    {"hunyuan_vl", "HunYuanVLModel", "FEATURE_EXTRACTION", &HunYuanVLModel_family},
    {"hunyuan_vl_text", "HunYuanVLTextModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"hunyuan_vl_vision", "HunYuanVLVisionTransformer", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"hy_v3", "HYV3ForCausalLM", "CAUSAL_LM", &HYV3ForCausalLM_family},
    {"hy_v3", "HYV3Model", "FEATURE_EXTRACTION", &HYV3Model_family},
    {"hy_v4", "HYV4ForCausalLM", "CAUSAL_LM", &HYV4ForCausalLM_family},
    {"hy_v4", "HYV4Model", "FEATURE_EXTRACTION", &HYV4Model_family},
    {"hy_v4_vl", "HYV4VLForConditionalGeneration", NULL, &HYV4VLForConditionalGeneration_family},
    {"hy_v4_vl", "HYV4VLModel", "FEATURE_EXTRACTION", &HYV4VLModel_family},
    {"hy_v4_vl_text", "HYV4VLTextModel", "FEATURE_EXTRACTION", &HYV4Model_family},
    {"hy_v4_vl_vision", "HYV4VLVisionModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"hyperclovax", "HyperCLOVAXForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"hyperclovax", "HyperCLOVAXModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"hyperclovax_vision_v2", "HyperCLOVAXVisionV2ForConditionalGeneration", NULL, &HyperCLOVAXVisionV2ForConditionalGeneration_family},
    {"hyperclovax_vision_v2", "HyperCLOVAXVisionV2Model", "FEATURE_EXTRACTION", &HyperCLOVAXVisionV2Model_family},
    {"ibert", "IBertForMaskedLM", NULL, &IBertForMaskedLM_family},
    {"ibert", "IBertModel", "FEATURE_EXTRACTION", &IBertModel_family},
    {"ibert", "IBertForSequenceClassification", "SEQ_CLS", &IBertForSequenceClassification_family},
    {"ibert", "IBertForTokenClassification", "TOKEN_CLS", &IBertForTokenClassification_family},
    {"ibert", "IBertForQuestionAnswering", "QUESTION_ANS", &IBertForQuestionAnswering_family},
    {"idefics", "IdeficsForVisionText2Text", NULL, &IdeficsForVisionText2Text_family},
    {"idefics", "IdeficsModel", "FEATURE_EXTRACTION", &IdeficsModel_family},
    {"idefics2", "Idefics2ForConditionalGeneration", NULL, &Idefics2ForConditionalGeneration_family},
    {"idefics2", "Idefics2Model", "FEATURE_EXTRACTION", &GraniteDoclingModel_family},
    {"idefics3", "Idefics3ForConditionalGeneration", NULL, &Idefics2ForConditionalGeneration_family},
    {"idefics3", "Idefics3Model", "FEATURE_EXTRACTION", &GraniteDoclingModel_family},
    {"idefics3_vision", "Idefics3VisionTransformer", "FEATURE_EXTRACTION", &Cosmos3EdgeVisionModel_family},
    {"ijepa", "IJepaForImageClassification", NULL, &IJepaForImageClassification_family},
    {"ijepa", "IJepaModel", "FEATURE_EXTRACTION", &IJepaModel_family},
    {"imagegpt", "ImageGPTForImageClassification", NULL, &GPT2ForSequenceClassification_family},
    {"imagegpt", "ImageGPTModel", "FEATURE_EXTRACTION", &GPT2Model_family},
    {"inkling2", "Inkling2ForConditionalGeneration", NULL, &Inkling2ForConditionalGeneration_family},
    {"inkling2", "Inkling2Model", "FEATURE_EXTRACTION", &Inkling2Model_family},
    {"inkling2_loop", "Inkling2LoopForConditionalGeneration", NULL, &Inkling2LoopForConditionalGeneration_family},
    {"inkling2_loop", "Inkling2LoopModel", "FEATURE_EXTRACTION", &Inkling2LoopModel_family},
    {"inkling2_loop_text", "Inkling2LoopForCausalLM", "CAUSAL_LM", &Inkling2LoopForCausalLM_family},
    {"inkling2_loop_text", "Inkling2LoopTextModel", "FEATURE_EXTRACTION", &Inkling2LoopTextModel_family},
    {"inkling2_text", "Inkling2ForCausalLM", "CAUSAL_LM", &Inkling2ForCausalLM_family},
    {"inkling2_text", "Inkling2TextModel", "FEATURE_EXTRACTION", &Inkling2TextModel_family},
    {"inkling2_vision", "Inkling2VisionModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"inkling_mm_model", "InklingForConditionalGeneration", NULL, &InklingForConditionalGeneration_family},
    {"inkling_mm_model", "InklingModel", "FEATURE_EXTRACTION", &InklingModel_family},
    {"inkling_text", "InklingForCausalLM", "CAUSAL_LM", &InklingForCausalLM_family},
    {"inkling_text", "InklingTextModel", "FEATURE_EXTRACTION", &InklingTextModel_family},
    {"instructblip", "InstructBlipForConditionalGeneration", NULL, &Blip2ForConditionalGeneration_family},
    {"instructblip", "InstructBlipModel", "FEATURE_EXTRACTION", &InstructBlipModel_family},
    {"instructblipvideo", "InstructBlipVideoForConditionalGeneration", NULL, &Blip2ForConditionalGeneration_family},
    {"instructblipvideo", "InstructBlipVideoModel", "FEATURE_EXTRACTION", &InstructBlipModel_family},
    {"internlm3", "LlamaForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"internlm3", "LlamaModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"internvl", "InternVLForConditionalGeneration", NULL, &InternVLForConditionalGeneration_family},
    {"internvl", "InternVLModel", "FEATURE_EXTRACTION", &InternVLModel_family},
    {"internvl_vision", "InternVLVisionModel", "FEATURE_EXTRACTION", &InternVLVisionModel_family},
    {"iquestcoder", "LlamaForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"iquestcoder", "LlamaModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"jais2", "Jais2ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"jais2", "Jais2Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"jamba", "JambaForCausalLM", "CAUSAL_LM", &JambaForCausalLM_family},
    {"jamba", "JambaModel", "FEATURE_EXTRACTION", &JambaModel_family},
    {"jamba", "JambaForSequenceClassification", "SEQ_CLS", &JambaForSequenceClassification_family},
    {"janus", "JanusForConditionalGeneration", NULL, &JanusForConditionalGeneration_family},
    {"janus", "JanusModel", "FEATURE_EXTRACTION", &JanusModel_family},
    {"jetmoe", "JetMoeForCausalLM", "CAUSAL_LM", &JetMoeForCausalLM_family},
    {"jetmoe", "JetMoeModel", "FEATURE_EXTRACTION", &JetMoeModel_family},
    {"jetmoe", "JetMoeForSequenceClassification", "SEQ_CLS", &JetMoeForSequenceClassification_family},
    {"jina_embeddings_v3", "JinaEmbeddingsV3ForMaskedLM", NULL, &JinaEmbeddingsV3ForMaskedLM_family},
    {"jina_embeddings_v3", "JinaEmbeddingsV3Model", "FEATURE_EXTRACTION", &JinaEmbeddingsV3Model_family},
    {"jina_embeddings_v3", "JinaEmbeddingsV3ForSequenceClassification", "SEQ_CLS", &JinaEmbeddingsV3ForSequenceClassification_family},
    {"jina_embeddings_v3", "JinaEmbeddingsV3ForTokenClassification", "TOKEN_CLS", &JinaEmbeddingsV3ForTokenClassification_family},
    {"jina_embeddings_v3", "JinaEmbeddingsV3ForQuestionAnswering", "QUESTION_ANS", &JinaEmbeddingsV3ForQuestionAnswering_family},
    {"kimi_k25", "Kimi_K25ForConditionalGeneration", NULL, &Kimi_K25ForConditionalGeneration_family},
    {"kimi_k25", "Kimi_K25Model", "FEATURE_EXTRACTION", &Kimi_K25Model_family},
    {"kimi_k25_vision", "Kimi_K25VisionModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"kimi_linear", "KimiLinearForCausalLM", "CAUSAL_LM", &KimiLinearForCausalLM_family},
    {"kimi_linear", "KimiLinearModel", "FEATURE_EXTRACTION", &KimiLinearModel_family},
    {"kolibri1", "Kolibri1ForCausalLM", "CAUSAL_LM", &Kolibri1ForCausalLM_family},
    {"kolibri1", "Kolibri1Model", "FEATURE_EXTRACTION", &Kolibri1Model_family},
    {"kolibri1_1", "Kolibri1_1ForCausalLM", "CAUSAL_LM", &Kolibri1_1ForCausalLM_family},
    {"kolibri1_1", "Kolibri1_1Model", "FEATURE_EXTRACTION", &Kolibri1_1Model_family},
    {"kosmos-2", "Kosmos2ForConditionalGeneration", NULL, &Kosmos2ForConditionalGeneration_family},
    {"kosmos-2", "Kosmos2Model", "FEATURE_EXTRACTION", &Kosmos2Model_family},
    {"kosmos-2.5", "Kosmos2_5ForConditionalGeneration", NULL, &Kosmos2_5ForConditionalGeneration_family},
    {"kosmos-2.5", "Kosmos2_5Model", "FEATURE_EXTRACTION", &Kosmos2_5Model_family},
    {"kyutai_speech_to_text", "KyutaiSpeechToTextForConditionalGeneration", NULL, &KyutaiSpeechToTextForConditionalGeneration_family},
    {"kyutai_speech_to_text", "KyutaiSpeechToTextModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"laguna", "LagunaForCausalLM", "CAUSAL_LM", &LagunaForCausalLM_family},
    {"laguna", "LagunaModel", "FEATURE_EXTRACTION", &LagunaModel_family},
    {"lara_mini", "LaraMiniForCausalLM", "CAUSAL_LM", &LaraMiniForCausalLM_family},
    {"lara_mini", "LaraMiniModel", "FEATURE_EXTRACTION", &LaraMiniModel_family},
    {"lasr_ctc", "LasrForCTC", "FEATURE_EXTRACTION", &LasrForCTC_family},
    {"lasr_encoder", "LasrEncoder", "FEATURE_EXTRACTION", &CohereAsrV2Encoder_family},
    {"layoutlm", "LayoutLMForMaskedLM", NULL, &LayoutLMForMaskedLM_family},
    {"layoutlm", "LayoutLMModel", "FEATURE_EXTRACTION", &LayoutLMModel_family},
    {"layoutlm", "LayoutLMForSequenceClassification", "SEQ_CLS", &LayoutLMForSequenceClassification_family},
    {"layoutlm", "LayoutLMForTokenClassification", "TOKEN_CLS", &LayoutLMForSequenceClassification_family},
    {"layoutlmv3", "LayoutLMv3Model", "FEATURE_EXTRACTION", &LayoutLMv3Model_family},
    {"layoutlmv3", "LayoutLMv3ForSequenceClassification", "SEQ_CLS", &LayoutLMv3ForSequenceClassification_family},
    {"layoutlmv3", "LayoutLMv3ForTokenClassification", "TOKEN_CLS", &LayoutLMv3ForSequenceClassification_family},
    {"layoutlmv3", "LayoutLMv3ForQuestionAnswering", "QUESTION_ANS", &LayoutLMv3ForQuestionAnswering_family},
    {"led", "LEDForConditionalGeneration", "SEQ_2_SEQ_LM", &LEDForConditionalGeneration_family},
    {"led", "LEDModel", "FEATURE_EXTRACTION", &LEDModel_family},
    {"led", "LEDForQuestionAnswering", "QUESTION_ANS", &LEDForQuestionAnswering_family},
    {"levit", "LevitForImageClassification", NULL, &LevitForImageClassification_family},
    {"levit", "LevitForImageClassificationWithTeacher", NULL, &LevitForImageClassification_family},
    {"levit", "LevitModel", "FEATURE_EXTRACTION", &LevitModel_family},
    {"lfm2", "Lfm2ForCausalLM", "CAUSAL_LM", &Lfm2ForCausalLM_family},
    {"lfm2", "Lfm2Model", "FEATURE_EXTRACTION", &Lfm2Model_family},
    {"lfm2_moe", "Lfm2MoeForCausalLM", "CAUSAL_LM", &Lfm2MoeForCausalLM_family},
    {"lfm2_moe", "Lfm2MoeModel", "FEATURE_EXTRACTION", &Lfm2MoeModel_family},
    {"lfm2_vl", "Lfm2VlForConditionalGeneration", NULL, &Lfm2VlForConditionalGeneration_family},
    {"lfm2_vl", "Lfm2VlModel", "FEATURE_EXTRACTION", &Lfm2VlModel_family},
    {"lfm3", "Lfm3ForCausalLM", "CAUSAL_LM", &Lfm3ForCausalLM_family},
    {"lfm3", "Lfm3Model", "FEATURE_EXTRACTION", &Lfm3Model_family},
    {"lfm3_vl", "Lfm3VlForConditionalGeneration", NULL, &Lfm3VlForConditionalGeneration_family},
    {"lfm3_vl", "Lfm3VlModel", "FEATURE_EXTRACTION", &Lfm3VlModel_family},
    {"lfm3_vl_vision", "Lfm3VlVisionModel", "FEATURE_EXTRACTION", &Lfm3VlVisionModel_family},
    {"lightglue", "LightGlueForKeypointMatching", "FEATURE_EXTRACTION", &LightGlueForKeypointMatching_family},
    {"lighton_ocr", "LightOnOcrForConditionalGeneration", NULL, &LightOnOcrForConditionalGeneration_family},
    {"lighton_ocr", "LightOnOcrModel", "FEATURE_EXTRACTION", &LightOnOcrModel_family},
    {"lilt", "LiltModel", "FEATURE_EXTRACTION", &LiltModel_family},
    {"lilt", "LiltForSequenceClassification", "SEQ_CLS", &LiltForSequenceClassification_family},
    {"lilt", "LiltForTokenClassification", "TOKEN_CLS", &LiltForTokenClassification_family},
    {"lilt", "LiltForQuestionAnswering", "QUESTION_ANS", &LiltForQuestionAnswering_family},
    {"liquid_codec", "LiquidCodecModel", "FEATURE_EXTRACTION", &LiquidCodecModel_family},
    {"liquid_codec_decoder", "LiquidCodecDecoderModel", "FEATURE_EXTRACTION", &LiquidCodecDecoderModel_family},
    {"liquid_codec_encoder", "LiquidCodecEncoderModel", "FEATURE_EXTRACTION", &LiquidCodecDecoderModel_family},
    {"llama", "LlamaForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"llama", "LlamaModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"llama", "LlamaForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"llama", "LlamaForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"llama", "LlamaForQuestionAnswering", "QUESTION_ANS", &ArceeForQuestionAnswering_family},
    {"llama4", "Llama4ForConditionalGeneration", "FEATURE_EXTRACTION", &Llama4ForConditionalGeneration_family},
    {"llama4", "Llama4ForCausalLM", "CAUSAL_LM", &Llama4ForCausalLM_family},
    {"llama4_text", "Llama4ForCausalLM", "CAUSAL_LM", &Llama4ForCausalLM_family},
    {"llama4_text", "Llama4TextModel", "FEATURE_EXTRACTION", &Llama4TextModel_family},
    {"llava", "LlavaForConditionalGeneration", NULL, &LlavaForConditionalGeneration_family},
    {"llava", "LlavaModel", "FEATURE_EXTRACTION", &LlavaModel_family},
    {"llava_next", "LlavaNextForConditionalGeneration", NULL, &LlavaNextForConditionalGeneration_family},
    {"llava_next", "LlavaNextModel", "FEATURE_EXTRACTION", &LlavaModel_family},
    {"llava_next_video", "LlavaNextVideoForConditionalGeneration", NULL, &LlavaNextForConditionalGeneration_family},
    {"llava_next_video", "LlavaNextVideoModel", "FEATURE_EXTRACTION", &LlavaModel_family},
    {"llava_onevision", "LlavaOnevisionForConditionalGeneration", NULL, &LlavaOnevisionForConditionalGeneration_family},
    {"llava_onevision", "LlavaOnevisionModel", "FEATURE_EXTRACTION", &LlavaOnevisionModel_family},
    {"llava_onevision1_5", "LlavaOnevision15ForConditionalGeneration", NULL, &LlavaOnevision15ForConditionalGeneration_family},
    {"llava_onevision1_5", "LlavaOnevision15Model", "FEATURE_EXTRACTION", &LlavaOnevision15Model_family},
    {"llava_onevision1_5_vision", "LlavaOnevision15VisionModel", "FEATURE_EXTRACTION", &LlavaOnevision15VisionModel_family},
    {"longcat_flash", "LongcatFlashForCausalLM", "CAUSAL_LM", &LongcatFlashForCausalLM_family},
    {"longcat_flash", "LongcatFlashModel", "FEATURE_EXTRACTION", &LongcatFlashModel_family},
    {"longformer", "LongformerForMaskedLM", NULL, &LongformerForMaskedLM_family},
    {"longformer", "LongformerModel", "FEATURE_EXTRACTION", &LongformerModel_family},
    {"longformer", "LongformerForSequenceClassification", "SEQ_CLS", &LongformerForSequenceClassification_family},
    {"longformer", "LongformerForTokenClassification", "TOKEN_CLS", &LongformerForTokenClassification_family},
    {"longformer", "LongformerForQuestionAnswering", "QUESTION_ANS", &LongformerForQuestionAnswering_family},
    {"longt5", "LongT5ForConditionalGeneration", "SEQ_2_SEQ_LM", &LongT5ForConditionalGeneration_family},
    {"longt5", "LongT5Model", "FEATURE_EXTRACTION", &LongT5Model_family},
    {"luke", "LukeForMaskedLM", NULL, &LukeForMaskedLM_family},
    {"luke", "LukeModel", "FEATURE_EXTRACTION", &LukeModel_family},
    {"luke", "LukeForSequenceClassification", "SEQ_CLS", &LukeForSequenceClassification_family},
    {"luke", "LukeForTokenClassification", "TOKEN_CLS", &LukeForSequenceClassification_family},
    {"luke", "LukeForQuestionAnswering", "QUESTION_ANS", &LukeForQuestionAnswering_family},
    {"lw_detr", "LwDetrModel", "FEATURE_EXTRACTION", &LwDetrModel_family},
    {"lxmert", "LxmertForPreTraining", NULL, &LxmertForPreTraining_family},
    {"lxmert", "LxmertModel", "FEATURE_EXTRACTION", &LxmertModel_family},
    {"lxmert", "LxmertForQuestionAnswering", "QUESTION_ANS", &LxmertForQuestionAnswering_family},
    {"m2m_100", "M2M100ForConditionalGeneration", "SEQ_2_SEQ_LM", &BartForConditionalGeneration_family},
    {"m2m_100", "M2M100Model", "FEATURE_EXTRACTION", &BartModel_family},
    {"mamba", "MambaForCausalLM", "CAUSAL_LM", &FalconMambaForCausalLM_family},
    {"mamba", "MambaModel", "FEATURE_EXTRACTION", &FalconMambaModel_family},
    {"mamba2", "Mamba2ForCausalLM", "CAUSAL_LM", &Mamba2ForCausalLM_family},
    {"mamba2", "Mamba2Model", "FEATURE_EXTRACTION", &FalconMambaModel_family},
    {"marian", "MarianMTModel", "SEQ_2_SEQ_LM", &MarianMTModel_family},
    {"marian", "MarianForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"marian", "MarianModel", "FEATURE_EXTRACTION", &MarianModel_family},
    {"markuplm", "MarkupLMModel", "FEATURE_EXTRACTION", &MarkupLMModel_family},
    {"markuplm", "MarkupLMForSequenceClassification", "SEQ_CLS", &MarkupLMForSequenceClassification_family},
    {"markuplm", "MarkupLMForTokenClassification", "TOKEN_CLS", &MarkupLMForSequenceClassification_family},
    {"markuplm", "MarkupLMForQuestionAnswering", "QUESTION_ANS", &MarkupLMForQuestionAnswering_family},
    {"mask2former", "Mask2FormerModel", "FEATURE_EXTRACTION", &Mask2FormerModel_family},
    {"maskformer", "MaskFormerModel", "FEATURE_EXTRACTION", &MaskFormerModel_family},
    {"maskformer-swin", "MaskFormerSwinModel", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"mbart", "MBartForConditionalGeneration", "SEQ_2_SEQ_LM", &BartForConditionalGeneration_family},
    {"mbart", "MBartForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"mbart", "MBartModel", "FEATURE_EXTRACTION", &BartModel_family},
    {"mbart", "MBartForSequenceClassification", "SEQ_CLS", &BartForSequenceClassification_family},
    {"mbart", "MBartForQuestionAnswering", "QUESTION_ANS", &BartForQuestionAnswering_family},
    {"megatron-bert", "MegatronBertForMaskedLM", NULL, &BertForMaskedLM_family},
    {"megatron-bert", "MegatronBertForCausalLM", "CAUSAL_LM", &BertForMaskedLM_family},
    {"megatron-bert", "MegatronBertForPreTraining", NULL, &BertForMaskedLM_family},
    {"megatron-bert", "MegatronBertModel", "FEATURE_EXTRACTION", &MegatronBertModel_family},
    {"megatron-bert", "MegatronBertForSequenceClassification", "SEQ_CLS", &MegatronBertForSequenceClassification_family},
    {"megatron-bert", "MegatronBertForTokenClassification", "TOKEN_CLS", &MegatronBertForSequenceClassification_family},
    {"megatron-bert", "MegatronBertForQuestionAnswering", "QUESTION_ANS", &MegatronBertForQuestionAnswering_family},
    {"mellum", "MellumForCausalLM", "CAUSAL_LM", &MellumForCausalLM_family},
    {"mellum", "MellumModel", "FEATURE_EXTRACTION", &MellumModel_family},
    {"metaclip_2", "MetaClip2ForImageClassification", NULL, &MetaClip2ForImageClassification_family},
    {"metaclip_2", "MetaClip2Model", "FEATURE_EXTRACTION", &MetaClip2Model_family},
    {"mgp-str", "MgpstrForSceneTextRecognition", "FEATURE_EXTRACTION", &MgpstrForSceneTextRecognition_family},
    {"mimi", "MimiModel", "FEATURE_EXTRACTION", &MimiModel_family},
    {"mimi_decoder", "MimiDecoderModel", "FEATURE_EXTRACTION", &MimiDecoderModel_family},
    {"mimi_encoder", "MimiEncoderModel", "FEATURE_EXTRACTION", &MimiEncoderModel_family},
    {"mimo_v2_flash", "MiMoV2FlashForCausalLM", "CAUSAL_LM", &MiMoV2FlashForCausalLM_family},
    {"mimo_v2_flash", "MiMoV2FlashModel", "FEATURE_EXTRACTION", &MiMoV2FlashModel_family},
    {"minicpm3", "MiniCPM3ForCausalLM", "CAUSAL_LM", &CohereForCausalLM_family},
    {"minicpm3", "MiniCPM3Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"minicpm3", "MiniCPM3ForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"minicpm5_moe", "MiniCPM5MoeForCausalLM", "CAUSAL_LM", &MiniCPM5MoeForCausalLM_family},
    {"minicpm5_moe", "MiniCPM5MoeModel", "FEATURE_EXTRACTION", &MiniCPM5MoeModel_family},
    {"minicpm_ocr", "MiniCPMOcrForConditionalGeneration", NULL, &MiniCPMOcrForConditionalGeneration_family},
    {"minicpm_ocr", "MiniCPMOcrModel", "FEATURE_EXTRACTION", &MiniCPMOcrModel_family},
    {"minicpm_ocr_vision", "MiniCPMOcrVisionModel", "FEATURE_EXTRACTION", &MiniCPMOcrVisionModel_family},
    {"minicpmv4_6", "MiniCPMV4_6ForConditionalGeneration", NULL, &MiniCPMV4_6ForConditionalGeneration_family},
    {"minicpmv4_6", "MiniCPMV4_6Model", "FEATURE_EXTRACTION", &MiniCPMOcrModel_family},
    {"minicpmv4_7", "MiniCPMV4_7ForConditionalGeneration", NULL, &MiniCPMV4_6ForConditionalGeneration_family},
    {"minicpmv4_7", "MiniCPMV4_7Model", "FEATURE_EXTRACTION", &MiniCPMOcrModel_family},
    {"minicpmv4_7_vision", "MiniCPMV4_7VisionModel", "FEATURE_EXTRACTION", &MiniCPMOcrVisionModel_family},
    {"minimax", "MiniMaxForCausalLM", "CAUSAL_LM", &MiniMaxForCausalLM_family},
    {"minimax", "MiniMaxModel", "FEATURE_EXTRACTION", &MiniMaxModel_family},
    {"minimax", "MiniMaxForSequenceClassification", "SEQ_CLS", &MiniMaxForSequenceClassification_family},
    {"minimax", "MiniMaxForTokenClassification", "TOKEN_CLS", &MiniMaxForSequenceClassification_family},
    {"minimax", "MiniMaxForQuestionAnswering", "QUESTION_ANS", &MiniMaxForQuestionAnswering_family},
    {"minimax_m2", "MiniMaxM2ForCausalLM", "CAUSAL_LM", &MiniMaxM2ForCausalLM_family},
    {"minimax_m2", "MiniMaxM2Model", "FEATURE_EXTRACTION", &MiniMaxM2Model_family},
    {"minimax_m3_vl", "MiniMaxM3SparseForConditionalGeneration", NULL, &MiniMaxM3SparseForConditionalGeneration_family},
    {"minimax_m3_vl", "MiniMaxM3VLModel", "FEATURE_EXTRACTION", &MiniMaxM3VLModel_family},
    {"minimax_m3_vl_text", "MiniMaxM3VLForCausalLM", "CAUSAL_LM", &MiniMaxM3VLForCausalLM_family},
    {"minimax_m3_vl_text", "MiniMaxM3VLTextModel", "FEATURE_EXTRACTION", &MiniMaxM3VLTextModel_family},
    {"ministral", "MinistralForCausalLM", "CAUSAL_LM", &MinistralForCausalLM_family},
    {"ministral", "MinistralModel", "FEATURE_EXTRACTION", &MinistralModel_family},
    {"ministral", "MinistralForSequenceClassification", "SEQ_CLS", &MinistralForSequenceClassification_family},
    {"ministral", "MinistralForTokenClassification", "TOKEN_CLS", &MinistralForSequenceClassification_family},
    {"ministral", "MinistralForQuestionAnswering", "QUESTION_ANS", &MinistralForQuestionAnswering_family},
    {"ministral3", "Ministral3ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"ministral3", "Ministral3Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"ministral3", "Ministral3ForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"ministral3", "Ministral3ForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"ministral3", "Ministral3ForQuestionAnswering", "QUESTION_ANS", &HiggsAudioV2ForConditionalGeneration_family},
    {"mistral", "MistralForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"mistral", "MistralModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"mistral", "MistralForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"mistral", "MistralForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"mistral", "MistralForQuestionAnswering", "QUESTION_ANS", &HiggsAudioV2ForConditionalGeneration_family},
    {"mistral3", "Mistral3ForConditionalGeneration", NULL, &Mistral3ForConditionalGeneration_family},
    {"mistral3", "Mistral3Model", "FEATURE_EXTRACTION", &Mistral3Model_family},
    {"mistral4", "Mistral4ForCausalLM", NULL, &Mistral4ForCausalLM_family},
    {"mistral4", "Mistral4Model", "FEATURE_EXTRACTION", &Glm4vMoeTextModel_family},
    {"mistral4", "Mistral4ForSequenceClassification", "SEQ_CLS", &Mistral4ForSequenceClassification_family},
    {"mistral4", "Mistral4ForTokenClassification", "TOKEN_CLS", &Mistral4ForSequenceClassification_family},
    {"mistral_large4", "MistralLarge4ForConditionalGeneration", NULL, &MistralLarge4ForConditionalGeneration_family},
    {"mistral_large4", "MistralLarge4Model", "FEATURE_EXTRACTION", &MistralLarge4Model_family},
    {"mistral_large4_text", "MistralLarge4TextModel", "FEATURE_EXTRACTION", &MistralLarge4TextModel_family},
    {"mixtral", "MixtralForCausalLM", "CAUSAL_LM", &MixtralForCausalLM_family},
    {"mixtral", "MixtralModel", "FEATURE_EXTRACTION", &MixtralModel_family},
    {"mixtral", "MixtralForSequenceClassification", "SEQ_CLS", &MixtralForSequenceClassification_family},
    {"mixtral", "MixtralForTokenClassification", "TOKEN_CLS", &MixtralForSequenceClassification_family},
    {"mixtral", "MixtralForQuestionAnswering", "QUESTION_ANS", &MixtralForQuestionAnswering_family},
    {"mlcd", "MLCDVisionModel", "FEATURE_EXTRACTION", &MLCDVisionModel_family},
    {"mlcd_vision_model", "MLCDVisionModel", "FEATURE_EXTRACTION", &MLCDVisionModel_family_},
    {"mllama", "MllamaForConditionalGeneration", NULL, &MllamaForConditionalGeneration_family},
    {"mllama", "MllamaForCausalLM", "CAUSAL_LM", &MllamaForCausalLM_family},
    {"mllama", "MllamaModel", "FEATURE_EXTRACTION", &MllamaModel_family},
    {"mm-grounding-dino", "MMGroundingDinoModel", "FEATURE_EXTRACTION", &GroundingDinoModel_family},
    {"mobilebert", "MobileBertForMaskedLM", NULL, &MobileBertForMaskedLM_family},
    {"mobilebert", "MobileBertForPreTraining", NULL, &MobileBertForMaskedLM_family},
    {"mobilebert", "MobileBertModel", "FEATURE_EXTRACTION", &MobileBertModel_family},
    {"mobilebert", "MobileBertForSequenceClassification", "SEQ_CLS", &MobileBertForSequenceClassification_family},
    {"mobilebert", "MobileBertForTokenClassification", "TOKEN_CLS", &MobileBertForSequenceClassification_family},
    {"mobilebert", "MobileBertForQuestionAnswering", "QUESTION_ANS", &MobileBertForQuestionAnswering_family},
    {"mobilenet_v1", "MobileNetV1ForImageClassification", NULL, &MobileNetV1ForImageClassification_family},
    {"mobilenet_v1", "MobileNetV1Model", "FEATURE_EXTRACTION", &MobileNetV1Model_family},
    {"mobilenet_v2", "MobileNetV2ForImageClassification", NULL, &MobileNetV2ForImageClassification_family},
    {"mobilenet_v2", "MobileNetV2Model", "FEATURE_EXTRACTION", &MobileNetV2Model_family},
    {"mobilevit", "MobileViTForImageClassification", NULL, &MobileViTForImageClassification_family},
    {"mobilevit", "MobileViTModel", "FEATURE_EXTRACTION", &MobileViTModel_family},
    {"mobilevitv2", "MobileViTV2ForImageClassification", NULL, &MobileViTV2ForImageClassification_family},
    {"mobilevitv2", "MobileViTV2Model", "FEATURE_EXTRACTION", &MobileViTV2Model_family},
    {"modernbert", "ModernBertForMaskedLM", NULL, &ModernBertForMaskedLM_family},
    {"modernbert", "ModernBertModel", "FEATURE_EXTRACTION", &ModernBertModel_family},
    {"modernbert", "ModernBertForSequenceClassification", "SEQ_CLS", &ModernBertForSequenceClassification_family},
    {"modernbert", "ModernBertForTokenClassification", "TOKEN_CLS", &ModernBertForSequenceClassification_family},
    {"modernbert", "ModernBertForQuestionAnswering", "QUESTION_ANS", &ModernBertForQuestionAnswering_family},
    {"modernbert-decoder", "ModernBertDecoderForCausalLM", "CAUSAL_LM", &ModernBertForMaskedLM_family},
    {"modernbert-decoder", "ModernBertDecoderModel", "FEATURE_EXTRACTION", &ModernBertModel_family},
    {"modernbert-decoder", "ModernBertDecoderForSequenceClassification", "SEQ_CLS", &ModernBertForSequenceClassification_family},
    {"modernvbert", "ModernVBertForMaskedLM", NULL, &ModernVBertForMaskedLM_family},
    {"modernvbert", "ModernVBertModel", "FEATURE_EXTRACTION", &ModernVBertModel_family},
    {"modernvbert", "ModernVBertForSequenceClassification", "SEQ_CLS", &ModernVBertForSequenceClassification_family},
    {"modernvbert", "ModernVBertForTokenClassification", "TOKEN_CLS", &ModernVBertForSequenceClassification_family},
    {"molmo2", "Molmo2ForConditionalGeneration", NULL, &Molmo2ForConditionalGeneration_family},
    {"molmo2", "Molmo2Model", "FEATURE_EXTRACTION", &Molmo2Model_family},
    {"molmo2_text", "Molmo2TextModel", "FEATURE_EXTRACTION", &Molmo2TextModel_family},
    {"molmo3", "Molmo3ForConditionalGeneration", NULL, &Molmo3ForConditionalGeneration_family},
    {"molmo3", "Molmo3Model", "FEATURE_EXTRACTION", &Molmo3Model_family},
    {"molmo3_text", "Molmo3TextModel", "FEATURE_EXTRACTION", &Molmo3TextModel_family},
    {"moonshine", "MoonshineForConditionalGeneration", NULL, &MoonshineForConditionalGeneration_family},
    {"moonshine", "MoonshineModel", "FEATURE_EXTRACTION", &MoonshineModel_family},
    {"moshi", "MoshiForCausalLM", "CAUSAL_LM", &MoshiForCausalLM_family},
    {"moshi", "MoshiModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"moss_transcribe_diarize", "MossTranscribeDiarizeForConditionalGeneration", "SEQ_2_SEQ_LM", &MossTranscribeDiarizeForConditionalGeneration_family},
    {"moss_transcribe_diarize", "MossTranscribeDiarizeModel", "FEATURE_EXTRACTION", &MossTranscribeDiarizeModel_family},
    {"moss_transcribe_diarize_audio", "MossTranscribeDiarizeAudioModel", "FEATURE_EXTRACTION", &AudioFlamingo3Encoder_family},
    {"mpnet", "MPNetForMaskedLM", NULL, &MPNetForMaskedLM_family},
    {"mpnet", "MPNetModel", "FEATURE_EXTRACTION", &MPNetModel_family},
    {"mpnet", "MPNetForSequenceClassification", "SEQ_CLS", &MPNetForSequenceClassification_family},
    {"mpnet", "MPNetForTokenClassification", "TOKEN_CLS", &MPNetForTokenClassification_family},
    {"mpnet", "MPNetForQuestionAnswering", "QUESTION_ANS", &MPNetForQuestionAnswering_family},
    {"mpt", "MptForCausalLM", "CAUSAL_LM", &MptForCausalLM_family},
    {"mpt", "MptModel", "FEATURE_EXTRACTION", &DbrxModel_family},
    {"mpt", "MptForSequenceClassification", "SEQ_CLS", &MptForSequenceClassification_family},
    {"mpt", "MptForTokenClassification", "TOKEN_CLS", &MptForTokenClassification_family},
    {"mpt", "MptForQuestionAnswering", "QUESTION_ANS", &MptForQuestionAnswering_family},
    {"mra", "MraForMaskedLM", NULL, &MraForMaskedLM_family},
    {"mra", "MraModel", "FEATURE_EXTRACTION", &MraModel_family},
    {"mra", "MraForSequenceClassification", "SEQ_CLS", &MraForSequenceClassification_family},
    {"mra", "MraForTokenClassification", "TOKEN_CLS", &MraForTokenClassification_family},
    {"mra", "MraForQuestionAnswering", "QUESTION_ANS", &MraForQuestionAnswering_family},
    {"mt5", "MT5ForConditionalGeneration", "SEQ_2_SEQ_LM", &LongT5ForConditionalGeneration_family},
    {"mt5", "MT5Model", "FEATURE_EXTRACTION", &LongT5Model_family},
    {"mt5", "MT5ForSequenceClassification", "SEQ_CLS", &MT5ForSequenceClassification_family},
    {"mt5", "MT5ForTokenClassification", "TOKEN_CLS", &MT5ForTokenClassification_family},
    {"mt5", "MT5ForQuestionAnswering", "QUESTION_ANS", &LongT5Model_family},
    {"muse_glimmer", "MuseGlimmerForConditionalGeneration", NULL, &MuseGlimmerForConditionalGeneration_family},
    {"muse_glimmer", "MuseGlimmerModel", "FEATURE_EXTRACTION", &MuseGlimmerModel_family},
    {"muse_glimmer_assistant", "MuseGlimmerAssistantModel", "FEATURE_EXTRACTION", &MuseGlimmerAssistantModel_family},
    {"muse_glimmer_text", "MuseGlimmerTextModel", "FEATURE_EXTRACTION", &MuseGlimmerTextModel_family},
    {"muse_glimmer_vision", "MuseGlimmerVisionModel", "FEATURE_EXTRACTION", &LiquidCodecDecoderModel_family},
    {"muse_spark", "MuseSparkForConditionalGeneration", NULL, &MuseSparkForConditionalGeneration_family},
    {"muse_spark", "MuseSparkModel", "FEATURE_EXTRACTION", &MuseSparkModel_family},
    {"muse_spark_audio", "MuseSparkAudioModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"muse_spark_text", "MuseSparkTextModel", "FEATURE_EXTRACTION", &MuseSparkTextModel_family},
    {"muse_spark_vision", "MuseSparkVisionModel", "FEATURE_EXTRACTION", &LiquidCodecDecoderModel_family},
    {"musicflamingo", "MusicFlamingoForConditionalGeneration", "SEQ_2_SEQ_LM", &AudioFlamingo3ForConditionalGeneration_family},
    {"musicflamingo", "MusicFlamingoModel", "FEATURE_EXTRACTION", &AudioFlamingo3Model_family},
    {"musicgen", "MusicgenForCausalLM", "CAUSAL_LM", &MusicgenForCausalLM_family},
    {"musicgen", "MusicgenModel", "FEATURE_EXTRACTION", &MusicgenModel_family},
    {"musicgen_melody", "MusicgenMelodyForCausalLM", "CAUSAL_LM", &MusicgenForCausalLM_family},
    {"musicgen_melody", "MusicgenMelodyModel", "FEATURE_EXTRACTION", &MusicgenModel_family},
    {"mvp", "MvpForConditionalGeneration", "SEQ_2_SEQ_LM", &BigBirdPegasusForConditionalGeneration_family},
    {"mvp", "MvpForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"mvp", "MvpModel", "FEATURE_EXTRACTION", &BigBirdPegasusModel_family},
    {"mvp", "MvpForSequenceClassification", "SEQ_CLS", &BigBirdPegasusForSequenceClassification_family},
    {"mvp", "MvpForQuestionAnswering", "QUESTION_ANS", &BigBirdPegasusForQuestionAnswering_family},
    {"nanochat", "NanoChatForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"nanochat", "NanoChatModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"nemo_speechlm", "Nemotron3_5TranscribeForConditionalGeneration", "SEQ_2_SEQ_LM", &Nemotron3_5TranscribeForConditionalGeneration_family},
    {"nemo_speechlm", "Nemotron3_5TranscribeModel", "FEATURE_EXTRACTION", &Nemotron3_5TranscribeModel_family},
    {"nemotron", "NemotronForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"nemotron", "NemotronModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"nemotron", "NemotronForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"nemotron", "NemotronForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"nemotron", "NemotronForQuestionAnswering", "QUESTION_ANS", &ArceeForQuestionAnswering_family},
    {"nemotron3_5_asr", "Nemotron3_5AsrForRNNT", "FEATURE_EXTRACTION", &LasrForCTC_family},
    {"nemotron3_5_transcribe_asr_audio", "Nemotron3_5TranscribeAsrAudioModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"nemotron3_5_transcribe_audio", "Nemotron3_5TranscribeAudioModel", "FEATURE_EXTRACTION", &Nemotron3_5TranscribeAudioModel_family},
    {"nemotron3_5_transcribe_word_timestamp", "Nemotron3_5TranscribeWordTimestampModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"nemotron3_diarization", "Nemotron3DiarizationModel", "FEATURE_EXTRACTION", &Nemotron3DiarizationModel_family},
    {"nemotron3_diarization_audio", "Nemotron3DiarizationAudioModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"nemotron_asr_streaming", "NemotronAsrStreamingForRNNT", "FEATURE_EXTRACTION", &LasrForCTC_family},
    {"nemotron_asr_streaming_encoder", "NemotronAsrStreamingEncoder", "FEATURE_EXTRACTION", &CohereAsrV2Encoder_family},
    {"nemotron_h", "NemotronHForCausalLM", "CAUSAL_LM", &NemotronHForCausalLM_family},
    {"nemotron_h", "NemotronHModel", "FEATURE_EXTRACTION", &NemotronHModel_family},
    {"nemotron_h_omni", "NemotronH_Omni_Reasoning_V3", NULL, &NemotronH_Omni_Reasoning_V3_family},
    {"neomme", "NeoMMEForMaskedLM", NULL, &NeoMMEForMaskedLM_family},
    {"neomme", "NeoMMEModel", "FEATURE_EXTRACTION", &NeoMMEModel_family},
    {"neucodec", "NeuCodecModel", "FEATURE_EXTRACTION", &NeuCodecModel_family},
    {"nllb-moe", "NllbMoeForConditionalGeneration", "SEQ_2_SEQ_LM", &BigBirdPegasusForConditionalGeneration_family},
    {"nllb-moe", "NllbMoeModel", "FEATURE_EXTRACTION", &BigBirdPegasusModel_family},
    {"nomic_bert", "NomicBertForMaskedLM", NULL, &NomicBertForMaskedLM_family},
    {"nomic_bert", "NomicBertModel", "FEATURE_EXTRACTION", &NomicBertModel_family},
    {"nomic_bert", "NomicBertForSequenceClassification", "SEQ_CLS", &NomicBertForSequenceClassification_family},
    {"nomic_bert", "NomicBertForTokenClassification", "TOKEN_CLS", &NomicBertForSequenceClassification_family},
    {"nystromformer", "NystromformerForMaskedLM", NULL, &NystromformerForMaskedLM_family},
    {"nystromformer", "NystromformerModel", "FEATURE_EXTRACTION", &NystromformerModel_family},
    {"nystromformer", "NystromformerForSequenceClassification", "SEQ_CLS", &NystromformerForSequenceClassification_family},
    {"nystromformer", "NystromformerForTokenClassification", "TOKEN_CLS", &NystromformerForTokenClassification_family},
    {"nystromformer", "NystromformerForQuestionAnswering", "QUESTION_ANS", &NystromformerForQuestionAnswering_family},
    {"olmo", "OlmoForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"olmo", "OlmoModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"olmo", "OlmoForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"olmo2", "Olmo2ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"olmo2", "Olmo2Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"olmo2", "Olmo2ForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"olmo3", "Olmo3ForCausalLM", "CAUSAL_LM", &Exaone4ForCausalLM_family},
    {"olmo3", "Olmo3Model", "FEATURE_EXTRACTION", &Cohere2Model_family},
    {"olmo3", "Olmo3ForSequenceClassification", "SEQ_CLS", &Exaone4ForSequenceClassification_family},
    {"olmo_hybrid", "OlmoHybridForCausalLM", "CAUSAL_LM", &OlmoHybridForCausalLM_family},
    {"olmo_hybrid", "OlmoHybridModel", "FEATURE_EXTRACTION", &OlmoHybridModel_family},
    {"olmoe", "OlmoeForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"olmoe", "OlmoeModel", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"omniasr", "OmniASRForConditionalGeneration", "SEQ_2_SEQ_LM", &OmniASRForConditionalGeneration_family},
    {"omniasr", "OmniASRModel", "FEATURE_EXTRACTION", &OmniASRModel_family},
    {"omniasr_audio", "OmniASRAudioModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"omniasr_ctc", "OmniASRForCTC", NULL, &OmniASRForCTC_family},
    {"omniasr_ctc", "OmniASRCTCModel", "FEATURE_EXTRACTION", &Nemotron3DiarizationModel_family},
    {"oneformer", "OneFormerModel", "FEATURE_EXTRACTION", &Mask2FormerModel_family},
    {"openai-gpt", "OpenAIGPTLMHeadModel", "CAUSAL_LM", &OpenAIGPTLMHeadModel_family},
    {"openai-gpt", "OpenAIGPTModel", "FEATURE_EXTRACTION", &OpenAIGPTModel_family},
    {"openai-gpt", "OpenAIGPTForSequenceClassification", "SEQ_CLS", &OpenAIGPTForSequenceClassification_family},
    {"openai_privacy_filter", "OpenAIPrivacyFilterModel", "FEATURE_EXTRACTION", &OpenAIPrivacyFilterModel_family},
    {"openai_privacy_filter", "OpenAIPrivacyFilterForTokenClassification", "TOKEN_CLS", &OpenAIPrivacyFilterForTokenClassification_family},
    {"opt", "OPTForCausalLM", "CAUSAL_LM", &OPTForCausalLM_family},
    {"opt", "OPTModel", "FEATURE_EXTRACTION", &OPTModel_family},
    {"opt", "OPTForSequenceClassification", "SEQ_CLS", &OPTForSequenceClassification_family},
    {"opt", "OPTForQuestionAnswering", "QUESTION_ANS", &OPTForQuestionAnswering_family},
    {"ovis2", "Ovis2ForConditionalGeneration", NULL, &Ovis2ForConditionalGeneration_family},
    {"ovis2", "Ovis2Model", "FEATURE_EXTRACTION", &Ovis2Model_family},
    {"ovis2_5", "Ovis2_5ForConditionalGeneration", NULL, &Ovis2_5ForConditionalGeneration_family},
    {"ovis2_5", "Ovis2_5Model", "FEATURE_EXTRACTION", &Ovis2_5Model_family},
    {"ovis2_5_vision", "Ovis2_5VisionModel", "FEATURE_EXTRACTION", &Ovis2_5VisionModel_family},
    {"owlv2", "Owlv2Model", "FEATURE_EXTRACTION", &Owlv2Model_family},
    {"owlvit", "OwlViTModel", "FEATURE_EXTRACTION", &OwlViTModel_family},
    {"paddleocr_vl", "PaddleOCRVLForConditionalGeneration", NULL, &PaddleOCRVLForConditionalGeneration_family},
    {"paddleocr_vl", "PaddleOCRVLModel", "FEATURE_EXTRACTION", &PaddleOCRVLModel_family},
    {"paligemma", "PaliGemmaForConditionalGeneration", NULL, &PaliGemmaForConditionalGeneration_family},
    {"paligemma", "PaliGemmaModel", "FEATURE_EXTRACTION", &LlavaModel_family},
    {"parakeet_ctc", "ParakeetForCTC", "FEATURE_EXTRACTION", &LasrForCTC_family},
    {"parakeet_encoder", "ParakeetEncoder", "FEATURE_EXTRACTION", &CohereAsrV2Encoder_family},
    {"parakeet_rnnt", "ParakeetForRNNT", "FEATURE_EXTRACTION", &LasrForCTC_family},
    {"parakeet_tdt", "ParakeetForTDT", "FEATURE_EXTRACTION", &LasrForCTC_family},
    {"param2moe", "Glm4MoeForCausalLM", "CAUSAL_LM", &Glm4MoeForCausalLM_family},
    {"param2moe", "Glm4MoeModel", "FEATURE_EXTRACTION", &Glm4MoeModel_family},
    {"patchtsmixer", "PatchTSMixerModel", "FEATURE_EXTRACTION", &PatchTSMixerModel_family},
    {"patchtst", "PatchTSTModel", "FEATURE_EXTRACTION", &Cosmos3EdgeVisionModel_family},
    {"pe_audio", "PeAudioModel", "FEATURE_EXTRACTION", &PeAudioModel_family},
    {"pe_audio_encoder", "PeAudioEncoder", "FEATURE_EXTRACTION", &PeAudioEncoder_family},
    {"pegasus", "PegasusForConditionalGeneration", "SEQ_2_SEQ_LM", &BartForConditionalGeneration_family},
    {"pegasus", "PegasusForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"pegasus", "PegasusModel", "FEATURE_EXTRACTION", &BartModel_family},
    {"pegasus_x", "PegasusXForConditionalGeneration", "SEQ_2_SEQ_LM", &BigBirdPegasusForConditionalGeneration_family},
    {"pegasus_x", "PegasusXModel", "FEATURE_EXTRACTION", &BigBirdPegasusModel_family},
    {"perceiver", "PerceiverForMaskedLM", NULL, &PerceiverForMaskedLM_family},
    {"perceiver", "PerceiverForImageClassificationLearned", NULL, &PerceiverForImageClassificationLearned_family},
    {"perceiver", "PerceiverModel", "FEATURE_EXTRACTION", &PerceiverForMaskedLM_family},
    {"perceiver", "PerceiverForSequenceClassification", "SEQ_CLS", &PerceiverForImageClassificationLearned_family},
    {"persimmon", "PersimmonForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"persimmon", "PersimmonModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"persimmon", "PersimmonForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"persimmon", "PersimmonForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"phi", "PhiForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"phi", "PhiModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"phi", "PhiForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"phi", "PhiForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"phi3", "Phi3ForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"phi3", "Phi3Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"phi3", "Phi3ForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"phi3", "Phi3ForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"phi4_multimodal", "Phi4MultimodalForCausalLM", "CAUSAL_LM", &Phi4MultimodalForCausalLM_family},
    {"phi4_multimodal", "Phi4MultimodalModel", "FEATURE_EXTRACTION", &Phi4MultimodalModel_family},
    {"phimoe", "PhimoeForCausalLM", "CAUSAL_LM", &PhimoeForCausalLM_family},
    {"phimoe", "PhimoeModel", "FEATURE_EXTRACTION", &PhimoeModel_family},
    {"phimoe", "PhimoeForSequenceClassification", "SEQ_CLS", &PhimoeForSequenceClassification_family},
    {"pi0", "PI0ForConditionalGeneration", NULL, &PI0ForConditionalGeneration_family},
    {"pi0", "PI0Model", "FEATURE_EXTRACTION", &PI0Model_family},
    {"pi05", "PI05ForConditionalGeneration", NULL, &PI0ForConditionalGeneration_family},
    {"pi05", "PI05Model", "FEATURE_EXTRACTION", &PI0Model_family},
    {"pix2struct", "Pix2StructForConditionalGeneration", NULL, &Pix2StructForConditionalGeneration_family},
    {"pixio", "PixioModel", "FEATURE_EXTRACTION", &PixioModel_family},
    {"pixtral", "PixtralVisionModel", "FEATURE_EXTRACTION", &PixtralVisionModel_family},
    {"plbart", "PLBartForConditionalGeneration", "SEQ_2_SEQ_LM", &BigBirdPegasusForConditionalGeneration_family},
    {"plbart", "PLBartForCausalLM", "CAUSAL_LM", &BartForCausalLM_family},
    {"plbart", "PLBartModel", "FEATURE_EXTRACTION", &BigBirdPegasusModel_family},
    {"plbart", "PLBartForSequenceClassification", "SEQ_CLS", &BigBirdPegasusForSequenceClassification_family},
    {"pocket_tts", "PocketTTSModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"pocket_tts_audio_tokenizer", "PocketTTSAudioTokenizerModel", "FEATURE_EXTRACTION", &PocketTTSAudioTokenizerModel_family},
    {"pocket_tts_audio_tokenizer_decoder", "PocketTTSAudioTokenizerDecoderModel", "FEATURE_EXTRACTION", &PocketTTSAudioTokenizerDecoderModel_family},
    {"pocket_tts_audio_tokenizer_encoder", "PocketTTSAudioTokenizerEncoderModel", "FEATURE_EXTRACTION", &PocketTTSAudioTokenizerEncoderModel_family},
    {"poolformer", "PoolFormerForImageClassification", NULL, &PoolFormerForImageClassification_family},
    {"poolformer", "PoolFormerModel", "FEATURE_EXTRACTION", &PoolFormerModel_family},
    {"pop2piano", "Pop2PianoForConditionalGeneration", NULL, &Pop2PianoForConditionalGeneration_family},
    {"pp_chart2table", "GotOcr2ForConditionalGeneration", NULL, &GotOcr2ForConditionalGeneration_family},
    {"pp_doclayout_v3", "PPDocLayoutV3Model", "FEATURE_EXTRACTION", &PPDocLayoutV3Model_family},
    {"pp_doclayout_v4", "PPDocLayoutV4Model", "FEATURE_EXTRACTION", &PPDocLayoutV4Model_family},
    {"pp_formulanet", "PPFormulaNetForConditionalGeneration", NULL, &PPFormulaNetForConditionalGeneration_family},
    {"pp_lcnet", "PPLCNetForImageClassification", NULL, &PPLCNetForImageClassification_family},
    {"pp_ocrv5_mobile_rec", "PPOCRV5MobileRecModel", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"pp_ocrv5_server_rec", "PPOCRV5ServerRecModel", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"pp_ocrv6_small_det", "PPOCRV6SmallDetModel", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"pp_ocrv6_small_rec", "PPOCRV6SmallRecModel", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"pp_ocrv6_tiny_rec", "PPOCRV6TinyRecModel", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"prophetnet", "ProphetNetForConditionalGeneration", "SEQ_2_SEQ_LM", &ProphetNetForConditionalGeneration_family},
    {"prophetnet", "ProphetNetForCausalLM", "CAUSAL_LM", &ProphetNetForCausalLM_family},
    {"prophetnet", "ProphetNetModel", "FEATURE_EXTRACTION", &ProphetNetModel_family},
    {"pvt", "PvtForImageClassification", NULL, &PvtForImageClassification_family},
    {"pvt", "PvtModel", "FEATURE_EXTRACTION", &PvtModel_family},
    {"pvt_v2", "PvtV2ForImageClassification", NULL, &PvtV2ForImageClassification_family},
    {"pvt_v2", "PvtV2Model", "FEATURE_EXTRACTION", &PvtV2Model_family},
    {"qianfan_ocr", "QianfanOCRForConditionalGeneration", NULL, &QianfanOCRForConditionalGeneration_family},
    {"qianfan_ocr", "QianfanOCRModel", "FEATURE_EXTRACTION", &QianfanOCRModel_family},
    {"qianfan_ocr_vision", "QianfanOCRVisionModel", "FEATURE_EXTRACTION", &QianfanOCRVisionModel_family},
    {"qwen2", "Qwen2ForCausalLM", "CAUSAL_LM", &Qwen2ForCausalLM_family},
    {"qwen2", "Qwen2Model", "FEATURE_EXTRACTION", &Lfm2Model_family},
    {"qwen2", "Qwen2ForSequenceClassification", "SEQ_CLS", &Qwen2ForSequenceClassification_family},
    {"qwen2", "Qwen2ForTokenClassification", "TOKEN_CLS", &Qwen2ForSequenceClassification_family},
    {"qwen2", "Qwen2ForQuestionAnswering", "QUESTION_ANS", &Qwen2ForQuestionAnswering_family},
    {"qwen2_5_omni", "Qwen2_5OmniForConditionalGeneration", NULL, &Qwen2_5OmniForConditionalGeneration_family},
    {"qwen2_5_omni_thinker", "Qwen2_5OmniThinkerForConditionalGeneration", NULL, &Qwen2_5OmniThinkerForConditionalGeneration_family},
    {"qwen2_5_omni_thinker", "Qwen2_5OmniThinkerModel", "FEATURE_EXTRACTION", &Qwen2_5OmniThinkerModel_family},
    {"qwen2_5_vl", "Qwen2_5_VLForConditionalGeneration", NULL, &Qwen2_5_VLForConditionalGeneration_family},
    {"qwen2_5_vl", "Qwen2_5_VLModel", "FEATURE_EXTRACTION", &Qwen2_5_VLModel_family},
    {"qwen2_5_vl_text", "Qwen2_5_VLTextModel", "FEATURE_EXTRACTION", &Lfm2Model_family},
    {"qwen2_5_vl_vision", "Qwen2_5_VisionTransformerPretrainedModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"qwen2_audio", "Qwen2AudioForConditionalGeneration", "SEQ_2_SEQ_LM", &Qwen2AudioForConditionalGeneration_family},
    {"qwen2_audio", "Qwen2AudioModel", "FEATURE_EXTRACTION", &Qwen2AudioModel_family},
    {"qwen2_audio_encoder", "Qwen2AudioEncoder", "FEATURE_EXTRACTION", &Qwen2AudioEncoder_family},
    {"qwen2_moe", "Qwen2MoeForCausalLM", "CAUSAL_LM", &Dots1ForCausalLM_family},
    {"qwen2_moe", "Qwen2MoeModel", "FEATURE_EXTRACTION", &Dots1Model_family},
    {"qwen2_moe", "Qwen2MoeForSequenceClassification", "SEQ_CLS", &Qwen2MoeForSequenceClassification_family},
    {"qwen2_moe", "Qwen2MoeForTokenClassification", "TOKEN_CLS", &Qwen2MoeForSequenceClassification_family},
    {"qwen2_moe", "Qwen2MoeForQuestionAnswering", "QUESTION_ANS", &Qwen2MoeForQuestionAnswering_family},
    {"qwen2_vl", "Qwen2VLForConditionalGeneration", NULL, &Qwen2_5_VLForConditionalGeneration_family},
    {"qwen2_vl", "Qwen2VLModel", "FEATURE_EXTRACTION", &Qwen2_5_VLModel_family},
    {"qwen2_vl_text", "Qwen2VLTextModel", "FEATURE_EXTRACTION", &Lfm2Model_family},
    {"qwen3", "Qwen3ForCausalLM", "CAUSAL_LM", &Qwen2ForCausalLM_family},
    {"qwen3", "Qwen3Model", "FEATURE_EXTRACTION", &Lfm2Model_family},
    {"qwen3", "Qwen3ForSequenceClassification", "SEQ_CLS", &Qwen2ForSequenceClassification_family},
    {"qwen3", "Qwen3ForTokenClassification", "TOKEN_CLS", &Qwen2ForSequenceClassification_family},
    {"qwen3", "Qwen3ForQuestionAnswering", "QUESTION_ANS", &Qwen2ForQuestionAnswering_family},
    {"qwen3_5", "Qwen3_5ForConditionalGeneration", NULL, &Qwen3_5ForConditionalGeneration_family},
    {"qwen3_5", "Qwen3_5ForCausalLM", "CAUSAL_LM", &Qwen3_5ForCausalLM_family},
    {"qwen3_5", "Qwen3_5Model", "FEATURE_EXTRACTION", &Qwen3_5Model_family},
    {"qwen3_5", "Qwen3_5ForSequenceClassification", "SEQ_CLS", &Qwen3_5ForSequenceClassification_family},
    {"qwen3_5", "Qwen3_5ForTokenClassification", "TOKEN_CLS", &Qwen3_5ForSequenceClassification_family},
    {"qwen3_5_moe", "Qwen3_5MoeForConditionalGeneration", NULL, &Qwen3_5MoeForConditionalGeneration_family},
    {"qwen3_5_moe", "Qwen3_5MoeForCausalLM", "CAUSAL_LM", &Qwen3_5MoeForCausalLM_family},
    {"qwen3_5_moe", "Qwen3_5MoeModel", "FEATURE_EXTRACTION", &Qwen3_5MoeModel_family},
    {"qwen3_5_moe_text", "Qwen3_5MoeForCausalLM", "CAUSAL_LM", &Qwen3_5MoeForCausalLM_family},
    {"qwen3_5_moe_text", "Qwen3_5MoeTextModel", "FEATURE_EXTRACTION", &Qwen3_5MoeTextModel_family},
    {"qwen3_5_moe_vision", "Qwen3_5MoeVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"qwen3_5_text", "Qwen3_5ForCausalLM", "CAUSAL_LM", &Qwen3_5ForCausalLM_family},
    {"qwen3_5_text", "Qwen3_5TextModel", "FEATURE_EXTRACTION", &Qwen3_5TextModel_family},
    {"qwen3_5_text", "Qwen3_5TextForSequenceClassification", "SEQ_CLS", &Qwen3_5TextForSequenceClassification_family},
    {"qwen3_5_vision", "Qwen3_5VisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"qwen3_asr", "Qwen3ASRForConditionalGeneration", "SEQ_2_SEQ_LM", &Qwen3ASRForConditionalGeneration_family},
    {"qwen3_asr", "Qwen3ASRModel", "FEATURE_EXTRACTION", &Qwen3ASRModel_family},
    {"qwen3_asr", "Qwen3ASRForTokenClassification", "TOKEN_CLS", &Qwen3ASRForTokenClassification_family},
    {"qwen3_asr_encoder", "Qwen3ASREncoder", "FEATURE_EXTRACTION", &Qwen3ASREncoder_family},
    {"qwen3_moe", "Qwen3MoeForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"qwen3_moe", "Qwen3MoeModel", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"qwen3_moe", "Qwen3MoeForSequenceClassification", "SEQ_CLS", &DeepseekV2ForSequenceClassification_family},
    {"qwen3_moe", "Qwen3MoeForTokenClassification", "TOKEN_CLS", &DeepseekV2ForSequenceClassification_family},
    {"qwen3_moe", "Qwen3MoeForQuestionAnswering", "QUESTION_ANS", &Qwen3MoeForQuestionAnswering_family},
    {"qwen3_next", "Qwen3NextForCausalLM", "CAUSAL_LM", &Qwen3NextForCausalLM_family},
    {"qwen3_next", "Qwen3NextModel", "FEATURE_EXTRACTION", &Qwen3NextModel_family},
    {"qwen3_next", "Qwen3NextForSequenceClassification", "SEQ_CLS", &Qwen3NextForSequenceClassification_family},
    {"qwen3_next", "Qwen3NextForTokenClassification", "TOKEN_CLS", &Qwen3NextForSequenceClassification_family},
    {"qwen3_next", "Qwen3NextForQuestionAnswering", "QUESTION_ANS", &Qwen3NextForQuestionAnswering_family},
    {"qwen3_omni_moe", "Qwen3OmniMoeForConditionalGeneration", NULL, &Qwen3OmniMoeForConditionalGeneration_family},
    {"qwen3_omni_moe_thinker", "Qwen3OmniMoeThinkerForConditionalGeneration", NULL, &Qwen3OmniMoeThinkerForConditionalGeneration_family},
    {"qwen3_omni_moe_thinker", "Qwen3OmniMoeThinkerModel", "FEATURE_EXTRACTION", &Qwen3OmniMoeThinkerModel_family},
    {"qwen3_vl", "Qwen3VLForConditionalGeneration", NULL, &Glm46VForConditionalGeneration_family},
    {"qwen3_vl", "Qwen3VLModel", "FEATURE_EXTRACTION", &Glm46VModel_family},
    {"qwen3_vl_moe", "Qwen3VLMoeForConditionalGeneration", NULL, &Qwen3VLMoeForConditionalGeneration_family},
    {"qwen3_vl_moe", "Qwen3VLMoeModel", "FEATURE_EXTRACTION", &Qwen3VLMoeModel_family},
    {"qwen3_vl_moe_text", "Qwen3VLMoeTextModel", "FEATURE_EXTRACTION", &Glm4vMoeTextModel_family},
    {"qwen3_vl_moe_vision", "Qwen3VLMoeVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"qwen3_vl_text", "Qwen3VLTextModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"qwen3_vl_vision", "Qwen3VLVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"qwen4", "Qwen4ForConditionalGeneration", NULL, &Qwen4ForConditionalGeneration_family},
    {"qwen4", "Qwen4ForCausalLM", "CAUSAL_LM", &Qwen4ForCausalLM_family},
    {"qwen4", "Qwen4Model", "FEATURE_EXTRACTION", &Qwen4Model_family},
    {"qwen4", "Qwen4ForSequenceClassification", "SEQ_CLS", &Qwen4ForSequenceClassification_family},
    {"qwen4_exp_vision", "Qwen4ExpVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"qwen4_moe", "Qwen4MoeForConditionalGeneration", NULL, &Qwen4MoeForConditionalGeneration_family},
    {"qwen4_moe", "Qwen4MoeForCausalLM", "CAUSAL_LM", &Qwen4MoeForCausalLM_family},
    {"qwen4_moe", "Qwen4MoeModel", "FEATURE_EXTRACTION", &Qwen4MoeModel_family},
    {"qwen4_moe_text", "Qwen4MoeForCausalLM", "CAUSAL_LM", &Qwen4MoeForCausalLM_family},
    {"qwen4_moe_text", "Qwen4MoeTextModel", "FEATURE_EXTRACTION", &Qwen4MoeTextModel_family},
    {"qwen4_moe_vision", "Qwen4MoeVisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"qwen4_text", "Qwen4ForCausalLM", "CAUSAL_LM", &Qwen4ForCausalLM_family},
    {"qwen4_text", "Qwen4TextModel", "FEATURE_EXTRACTION", &Qwen4TextModel_family},
    {"qwen4_text", "Qwen4TextForSequenceClassification", "SEQ_CLS", &Qwen4TextForSequenceClassification_family},
    {"qwen4_vision", "Qwen4VisionModel", "FEATURE_EXTRACTION", &CohereCompassVisionModel_family},
    {"radio", "RadioModel", "FEATURE_EXTRACTION", &RadioModel_family},
    {"recurrent_gemma", "RecurrentGemmaForCausalLM", "CAUSAL_LM", &CohereForCausalLM_family},
    {"recurrent_gemma", "RecurrentGemmaModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"reformer", "ReformerForMaskedLM", NULL, &ReformerForMaskedLM_family},
    {"reformer", "ReformerModel", "FEATURE_EXTRACTION", &ReformerModel_family},
    {"reformer", "ReformerForSequenceClassification", "SEQ_CLS", &ReformerForSequenceClassification_family},
    {"reformer", "ReformerForQuestionAnswering", "QUESTION_ANS", &ReformerForQuestionAnswering_family},
    {"regnet", "RegNetForImageClassification", NULL, &RegNetForImageClassification_family},
    {"regnet", "RegNetModel", "FEATURE_EXTRACTION", &RegNetModel_family},
    {"rembert", "RemBertForMaskedLM", NULL, &RemBertForMaskedLM_family},
    {"rembert", "RemBertForCausalLM", "CAUSAL_LM", &RemBertForMaskedLM_family},
    {"rembert", "RemBertModel", "FEATURE_EXTRACTION", &RemBertModel_family},
    {"rembert", "RemBertForSequenceClassification", "SEQ_CLS", &RemBertForSequenceClassification_family},
    {"rembert", "RemBertForTokenClassification", "TOKEN_CLS", &RemBertForSequenceClassification_family},
    {"rembert", "RemBertForQuestionAnswering", "QUESTION_ANS", &RemBertForQuestionAnswering_family},
    {"resnet", "ResNetForImageClassification", NULL, &ResNetForImageClassification_family},
    {"resnet", "ResNetModel", "FEATURE_EXTRACTION", &ResNetModel_family},
    {"rf_detr", "RfDetrModel", "FEATURE_EXTRACTION", &RfDetrModel_family},
    {"roberta", "RobertaForMaskedLM", NULL, &CamembertForMaskedLM_family},
    {"roberta", "RobertaForCausalLM", "CAUSAL_LM", &CamembertForMaskedLM_family},
    {"roberta", "RobertaModel", "FEATURE_EXTRACTION", &CamembertModel_family},
    {"roberta", "RobertaForSequenceClassification", "SEQ_CLS", &CamembertForSequenceClassification_family},
    {"roberta", "RobertaForTokenClassification", "TOKEN_CLS", &CamembertForTokenClassification_family},
    {"roberta", "RobertaForQuestionAnswering", "QUESTION_ANS", &CamembertForQuestionAnswering_family},
    {"roberta-prelayernorm", "RobertaPreLayerNormForMaskedLM", NULL, &RobertaPreLayerNormForMaskedLM_family},
    {"roberta-prelayernorm", "RobertaPreLayerNormForCausalLM", "CAUSAL_LM", &RobertaPreLayerNormForMaskedLM_family},
    {"roberta-prelayernorm", "RobertaPreLayerNormModel", "FEATURE_EXTRACTION", &RobertaPreLayerNormModel_family},
    {"roberta-prelayernorm", "RobertaPreLayerNormForSequenceClassification", "SEQ_CLS", &RobertaPreLayerNormForSequenceClassification_family},
    {"roberta-prelayernorm", "RobertaPreLayerNormForTokenClassification", "TOKEN_CLS", &RobertaPreLayerNormForTokenClassification_family},
    {"roberta-prelayernorm", "RobertaPreLayerNormForQuestionAnswering", "QUESTION_ANS", &RobertaPreLayerNormForQuestionAnswering_family},
    {"roc_bert", "RoCBertForMaskedLM", NULL, &RoCBertForMaskedLM_family},
    {"roc_bert", "RoCBertForCausalLM", "CAUSAL_LM", &RoCBertForMaskedLM_family},
    {"roc_bert", "RoCBertForPreTraining", NULL, &RoCBertForMaskedLM_family},
    {"roc_bert", "RoCBertModel", "FEATURE_EXTRACTION", &RoCBertModel_family},
    {"roc_bert", "RoCBertForSequenceClassification", "SEQ_CLS", &RoCBertForSequenceClassification_family},
    {"roc_bert", "RoCBertForTokenClassification", "TOKEN_CLS", &RoCBertForSequenceClassification_family},
    {"roc_bert", "RoCBertForQuestionAnswering", "QUESTION_ANS", &RoCBertForQuestionAnswering_family},
    {"roformer", "RoFormerForMaskedLM", NULL, &RoFormerForMaskedLM_family},
    {"roformer", "RoFormerForCausalLM", "CAUSAL_LM", &RoFormerForMaskedLM_family},
    {"roformer", "RoFormerModel", "FEATURE_EXTRACTION", &RoFormerModel_family},
    {"roformer", "RoFormerForSequenceClassification", "SEQ_CLS", &RoFormerForSequenceClassification_family},
    {"roformer", "RoFormerForTokenClassification", "TOKEN_CLS", &RoFormerForTokenClassification_family},
    {"roformer", "RoFormerForQuestionAnswering", "QUESTION_ANS", &RoFormerForQuestionAnswering_family},
    {"rt_detr", "RTDetrModel", "FEATURE_EXTRACTION", &RTDetrModel_family},
    {"rt_detr_v2", "RTDetrV2Model", "FEATURE_EXTRACTION", &RTDetrModel_family},
    {"rwkv", "RwkvForCausalLM", "CAUSAL_LM", &RwkvForCausalLM_family},
    {"rwkv", "RwkvModel", "FEATURE_EXTRACTION", &RwkvModel_family},
    {"sam", "SamModel", "FEATURE_EXTRACTION", &SamModel_family},
    {"sam2", "Sam2Model", "FEATURE_EXTRACTION", &Sam2Model_family},
    {"sam2_hiera_det_model", "Sam2HieraDetModel", "FEATURE_EXTRACTION", &Sam2HieraDetModel_family},
    {"sam2_video", "Sam2VideoModel", "FEATURE_EXTRACTION", &Sam2VideoModel_family},
    {"sam2_vision_model", "Sam2VisionModel", "FEATURE_EXTRACTION", &Sam2HieraDetModel_family},
    {"sam3", "Sam3Model", "FEATURE_EXTRACTION", &Sam3Model_family},
    {"sam3_lite_text", "Sam3LiteTextModel", "FEATURE_EXTRACTION", &Sam3LiteTextModel_family},
    {"sam3_lite_text_text_model", "Sam3LiteTextTextModel", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"sam3_tracker", "Sam3TrackerModel", "FEATURE_EXTRACTION", &Sam3TrackerModel_family},
    {"sam3_tracker_video", "Sam3TrackerVideoModel", "FEATURE_EXTRACTION", &Sam3TrackerVideoModel_family},
    {"sam3_video", "Sam3VideoModel", "FEATURE_EXTRACTION", &Sam3VideoModel_family},
    {"sam3_vision_model", "Sam3VisionModel", "FEATURE_EXTRACTION", &Sam3VisionModel_family},
    {"sam3_vit_model", "Sam3ViTModel", "FEATURE_EXTRACTION", &Sam3ViTModel_family},
    {"sam_hq", "SamHQModel", "FEATURE_EXTRACTION", &SamHQModel_family},
    {"sam_hq_vision_model", "SamHQVisionModel", "FEATURE_EXTRACTION", &SamHQVisionModel_family},
    {"sam_vision_model", "SamVisionModel", "FEATURE_EXTRACTION", &SamVisionModel_family},
    {"sapiens2", "Sapiens2Model", "FEATURE_EXTRACTION", &Sapiens2Model_family},
    {"sarvam_mla", "DeepseekV3ForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"sarvam_mla", "DeepseekV3Model", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"sarvam_moe", "Glm4MoeForCausalLM", "CAUSAL_LM", &Glm4MoeForCausalLM_family_},
    {"sarvam_moe", "Glm4MoeModel", "FEATURE_EXTRACTION", &Glm4MoeModel_family},
    {"seamless_m4t", "SeamlessM4TForTextToText", "SEQ_2_SEQ_LM", &SeamlessM4TForTextToText_family},
    {"seamless_m4t", "SeamlessM4TForSpeechToText", NULL, &SeamlessM4TForSpeechToText_family},
    {"seamless_m4t", "SeamlessM4TModel", "FEATURE_EXTRACTION", &SeamlessM4TModel_family},
    {"seamless_m4t_v2", "SeamlessM4Tv2ForTextToText", "SEQ_2_SEQ_LM", &SeamlessM4Tv2ForTextToText_family},
    {"seamless_m4t_v2", "SeamlessM4Tv2ForSpeechToText", NULL, &SeamlessM4Tv2ForSpeechToText_family},
    {"seamless_m4t_v2", "SeamlessM4Tv2Model", "FEATURE_EXTRACTION", &SeamlessM4Tv2Model_family},
    {"seed_oss", "SeedOssForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"seed_oss", "SeedOssModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"seed_oss", "SeedOssForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"seed_oss", "SeedOssForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"seed_oss", "SeedOssForQuestionAnswering", "QUESTION_ANS", &ArceeForQuestionAnswering_family},
    {"segformer", "SegformerForImageClassification", NULL, &SegformerForImageClassification_family},
    {"segformer", "SegformerModel", "FEATURE_EXTRACTION", &SegformerModel_family},
    {"seggpt", "SegGptModel", "FEATURE_EXTRACTION", &Cosmos3EdgeVisionModel_family},
    {"sew", "SEWForCTC", NULL, &SEWForCTC_family},
    {"sew", "SEWForSequenceClassification", NULL, &SEWForSequenceClassification_family},
    {"sew", "SEWModel", "FEATURE_EXTRACTION", &SEWModel_family},
    {"sew-d", "SEWDForCTC", NULL, &SEWDForCTC_family},
    {"sew-d", "SEWDForSequenceClassification", NULL, &SEWDForSequenceClassification_family},
    {"sew-d", "SEWDModel", "FEATURE_EXTRACTION", &SEWDModel_family},
    {"shieldgemma2", "Gemma3ForConditionalGeneration", NULL, &Gemma3ForConditionalGeneration_family},
    {"shieldgemma2", "ShieldGemma2ForImageClassification", NULL, &ShieldGemma2ForImageClassification_family},
    {"siglip", "SiglipForImageClassification", NULL, &SiglipForImageClassification_family},
    {"siglip", "SiglipModel", "FEATURE_EXTRACTION", &SiglipModel_family},
    {"siglip2", "Siglip2ForImageClassification", NULL, &Siglip2ForImageClassification_family},
    {"siglip2", "Siglip2Model", "FEATURE_EXTRACTION", &Siglip2Model_family},
    {"siglip2_vision_model", "Siglip2VisionModel", "FEATURE_EXTRACTION", &MLCDVisionModel_family},
    {"siglip_vision_model", "SiglipVisionModel", "FEATURE_EXTRACTION", &MLCDVisionModel_family},
    {"smollm3", "SmolLM3ForCausalLM", "CAUSAL_LM", &SmolLM3ForCausalLM_family},
    {"smollm3", "SmolLM3Model", "FEATURE_EXTRACTION", &SmolLM3Model_family},
    {"smollm3", "SmolLM3ForSequenceClassification", "SEQ_CLS", &SmolLM3ForSequenceClassification_family},
    {"smollm3", "SmolLM3ForTokenClassification", "TOKEN_CLS", &SmolLM3ForSequenceClassification_family},
    {"smollm3", "SmolLM3ForQuestionAnswering", "QUESTION_ANS", &SmolLM3ForQuestionAnswering_family},
    {"smolvlm", "SmolVLMForConditionalGeneration", NULL, &Idefics2ForConditionalGeneration_family},
    {"smolvlm", "SmolVLMModel", "FEATURE_EXTRACTION", &GraniteDoclingModel_family},
    {"smolvlm_vision", "SmolVLMVisionTransformer", "FEATURE_EXTRACTION", &Cosmos3EdgeVisionModel_family},
    {"solar_open", "SolarOpenForCausalLM", "CAUSAL_LM", &DeepseekV2ForCausalLM_family},
    {"solar_open", "SolarOpenModel", "FEATURE_EXTRACTION", &DeepseekV2Model_family},
    {"speech_to_text", "Speech2TextForConditionalGeneration", NULL, &Speech2TextForConditionalGeneration_family},
    {"speech_to_text", "Speech2TextModel", "FEATURE_EXTRACTION", &Speech2TextModel_family},
    {"speecht5", "SpeechT5ForSpeechToText", NULL, &SpeechT5ForSpeechToText_family},
    {"speecht5", "SpeechT5Model", "FEATURE_EXTRACTION", &SpeechT5Model_family},
    {"splinter", "SplinterForPreTraining", NULL, &SplinterForPreTraining_family},
    {"splinter", "SplinterModel", "FEATURE_EXTRACTION", &SplinterModel_family},
    {"splinter", "SplinterForQuestionAnswering", "QUESTION_ANS", &SplinterForPreTraining_family},
    {"squeezebert", "SqueezeBertForMaskedLM", NULL, &SqueezeBertForMaskedLM_family},
    {"squeezebert", "SqueezeBertModel", "FEATURE_EXTRACTION", &SqueezeBertModel_family},
    {"squeezebert", "SqueezeBertForSequenceClassification", "SEQ_CLS", &SqueezeBertForSequenceClassification_family},
    {"squeezebert", "SqueezeBertForTokenClassification", "TOKEN_CLS", &SqueezeBertForSequenceClassification_family},
    {"squeezebert", "SqueezeBertForQuestionAnswering", "QUESTION_ANS", &SqueezeBertForQuestionAnswering_family},
    {"stablelm", "StableLmForCausalLM", "CAUSAL_LM", &ApertusForCausalLM_family},
    {"stablelm", "StableLmModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"stablelm", "StableLmForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"stablelm", "StableLmForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"starcoder2", "Starcoder2ForCausalLM", "CAUSAL_LM", &CohereForCausalLM_family},
    {"starcoder2", "Starcoder2Model", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"starcoder2", "Starcoder2ForSequenceClassification", "SEQ_CLS", &ApertusForTokenClassification_family},
    {"starcoder2", "Starcoder2ForTokenClassification", "TOKEN_CLS", &ApertusForTokenClassification_family},
    {"step3p7", "Step3p7ForConditionalGeneration", NULL, &Step3p7ForConditionalGeneration_family},
    {"step3p7", "Step3p7Model", "FEATURE_EXTRACTION", &Step3p7Model_family},
    {"swiftformer", "SwiftFormerForImageClassification", NULL, &SwiftFormerForImageClassification_family},
    {"swiftformer", "SwiftFormerModel", "FEATURE_EXTRACTION", &SwiftFormerModel_family},
    {"swin", "SwinForImageClassification", NULL, &SwinForImageClassification_family},
    {"swin", "SwinModel", "FEATURE_EXTRACTION", &SwinModel_family},
    {"swin2sr", "Swin2SRModel", "FEATURE_EXTRACTION", &Swin2SRModel_family},
    {"swinv2", "Swinv2ForImageClassification", NULL, &Swinv2ForImageClassification_family},
    {"swinv2", "Swinv2Model", "FEATURE_EXTRACTION", &Swinv2Model_family},
    {"switch_transformers", "SwitchTransformersForConditionalGeneration", "SEQ_2_SEQ_LM", &SwitchTransformersForConditionalGeneration_family},
    {"switch_transformers", "SwitchTransformersModel", "FEATURE_EXTRACTION", &SwitchTransformersModel_family},
    {"t5", "T5ForConditionalGeneration", "SEQ_2_SEQ_LM", &LongT5ForConditionalGeneration_family},
    {"t5", "T5Model", "FEATURE_EXTRACTION", &LongT5Model_family},
    {"t5", "T5ForSequenceClassification", "SEQ_CLS", &MT5ForSequenceClassification_family},
    {"t5", "T5ForTokenClassification", "TOKEN_CLS", &MT5ForTokenClassification_family},
    {"t5", "T5ForQuestionAnswering", "QUESTION_ANS", &LongT5Model_family},
    {"t5gemma", "T5GemmaForConditionalGeneration", "SEQ_2_SEQ_LM", &T5GemmaForConditionalGeneration_family},
    {"t5gemma", "T5GemmaModel", "FEATURE_EXTRACTION", &T5GemmaModel_family},
    {"t5gemma", "T5GemmaForSequenceClassification", "SEQ_CLS", &T5GemmaForSequenceClassification_family},
    {"t5gemma", "T5GemmaForTokenClassification", "TOKEN_CLS", &T5GemmaForSequenceClassification_family},
    {"t5gemma2", "T5Gemma2ForConditionalGeneration", "SEQ_2_SEQ_LM", &T5Gemma2ForConditionalGeneration_family},
    {"t5gemma2", "T5Gemma2Model", "FEATURE_EXTRACTION", &T5Gemma2Model_family},
    {"t5gemma2", "T5Gemma2ForSequenceClassification", "SEQ_CLS", &T5Gemma2ForSequenceClassification_family},
    {"t5gemma2", "T5Gemma2ForTokenClassification", "TOKEN_CLS", &T5Gemma2ForSequenceClassification_family},
    {"tapas", "TapasForMaskedLM", NULL, &TapasForMaskedLM_family},
    {"tapas", "TapasModel", "FEATURE_EXTRACTION", &TapasModel_family},
    {"tapas", "TapasForSequenceClassification", "SEQ_CLS", &TapasForSequenceClassification_family},
    {"textnet", "TextNetForImageClassification", NULL, &TextNetForImageClassification_family},
    {"textnet", "TextNetModel", "FEATURE_EXTRACTION", &TextNetModel_family},
    {"timesfm", "TimesFmModel", "FEATURE_EXTRACTION", &TimesFmModel_family},
    {"timesfm2_5", "TimesFm2_5Model", "FEATURE_EXTRACTION", &TimesFm2_5Model_family},
    {"timesformer", "TimesformerModel", "FEATURE_EXTRACTION", &TimesformerModel_family},
    {"tipsv2", "Tipsv2Model", "FEATURE_EXTRACTION", &Tipsv2Model_family},
    {"tipsv2_text_model", "Tipsv2TextModel", "FEATURE_EXTRACTION", &Tipsv2TextModel_family},
    {"tipsv2_vision_model", "Tipsv2VisionModel", "FEATURE_EXTRACTION", &Tipsv2VisionModel_family},
    {"trocr", "TrOCRForCausalLM", "CAUSAL_LM", &TrOCRForCausalLM_family},
    {"tvp", "TvpModel", "FEATURE_EXTRACTION", &TvpModel_family},
    {"udop", "UdopForConditionalGeneration", NULL, &UdopForConditionalGeneration_family},
    {"udop", "UdopModel", "FEATURE_EXTRACTION", &UdopModel_family},
    {"ultrabert", "UltrabertForMaskedLM", NULL, &UltrabertForMaskedLM_family},
    {"ultrabert", "UltrabertModel", "FEATURE_EXTRACTION", &UltrabertModel_family},
    {"ultrabert", "UltrabertForSequenceClassification", "SEQ_CLS", &UltrabertForSequenceClassification_family},
    {"ultrabert", "UltrabertForTokenClassification", "TOKEN_CLS", &UltrabertForSequenceClassification_family},
    {"ultrabert", "UltrabertForQuestionAnswering", "QUESTION_ANS", &UltrabertForQuestionAnswering_family},
    {"ultravbert", "UltraVBertForMaskedLM", NULL, &UltraVBertForMaskedLM_family},
    {"ultravbert", "UltraVBertModel", "FEATURE_EXTRACTION", &UltraVBertModel_family},
    {"ultravbert", "UltraVBertForSequenceClassification", "SEQ_CLS", &UltraVBertForSequenceClassification_family},
    {"ultravbert", "UltraVBertForTokenClassification", "TOKEN_CLS", &UltraVBertForSequenceClassification_family},
    {"umt5", "UMT5ForConditionalGeneration", "SEQ_2_SEQ_LM", &LongT5ForConditionalGeneration_family},
    {"umt5", "UMT5Model", "FEATURE_EXTRACTION", &LongT5Model_family},
    {"umt5", "UMT5ForSequenceClassification", "SEQ_CLS", &MT5ForSequenceClassification_family},
    {"umt5", "UMT5ForTokenClassification", "TOKEN_CLS", &MT5ForTokenClassification_family},
    {"umt5", "UMT5ForQuestionAnswering", "QUESTION_ANS", &LongT5Model_family},
    {"unispeech", "UniSpeechForPreTraining", NULL, &UniSpeechForPreTraining_family},
    {"unispeech", "UniSpeechForCTC", NULL, &UniSpeechForPreTraining_family},
    {"unispeech", "UniSpeechForSequenceClassification", NULL, &UniSpeechForSequenceClassification_family},
    {"unispeech", "UniSpeechModel", "FEATURE_EXTRACTION", &UniSpeechModel_family},
    {"unispeech-sat", "UniSpeechSatForPreTraining", NULL, &UniSpeechSatForPreTraining_family},
    {"unispeech-sat", "UniSpeechSatForCTC", NULL, &UniSpeechSatForPreTraining_family},
    {"unispeech-sat", "UniSpeechSatForSequenceClassification", NULL, &UniSpeechSatForSequenceClassification_family},
    {"unispeech-sat", "UniSpeechSatModel", "FEATURE_EXTRACTION", &UniSpeechSatModel_family},
    {"univnet", "UnivNetModel", "FEATURE_EXTRACTION", &UnivNetModel_family},
    {"unlimited_ocr", "UnlimitedOcrForConditionalGeneration", NULL, &UnlimitedOcrForConditionalGeneration_family},
    {"unlimited_ocr", "UnlimitedOcrModel", "FEATURE_EXTRACTION", &UnlimitedOcrModel_family},
    {"uvdoc", "UVDocModel", "FEATURE_EXTRACTION", &GlmImageVQVAE_family},
    {"vaultgemma", "VaultGemmaForCausalLM", "CAUSAL_LM", &Gemma2ForCausalLM_family},
    {"vaultgemma", "VaultGemmaModel", "FEATURE_EXTRACTION", &Gemma2Model_family},
    {"vibevoice", "VibeVoiceForConditionalGeneration", "FEATURE_EXTRACTION", &VibeVoiceForConditionalGeneration_family},
    {"vibevoice_acoustic_tokenizer", "VibeVoiceAcousticTokenizerModel", "FEATURE_EXTRACTION", &VibeVoiceAcousticTokenizerModel_family},
    {"vibevoice_acoustic_tokenizer_decoder", "VibeVoiceAcousticTokenizerDecoderModel", "FEATURE_EXTRACTION", &VibeVoiceAcousticTokenizerModel_family},
    {"vibevoice_acoustic_tokenizer_encoder", "VibeVoiceAcousticTokenizerEncoderModel", "FEATURE_EXTRACTION", &VibeVoiceAcousticTokenizerModel_family},
    {"vibevoice_asr", "VibeVoiceAsrForConditionalGeneration", "SEQ_2_SEQ_LM", &VibeVoiceAsrForConditionalGeneration_family},
    {"vibevoice_asr", "VibeVoiceAsrModel", "FEATURE_EXTRACTION", &VibeVoiceAsrModel_family},
    {"video_llama_3", "VideoLlama3ForConditionalGeneration", NULL, &VideoLlama3ForConditionalGeneration_family},
    {"video_llama_3", "VideoLlama3Model", "FEATURE_EXTRACTION", &VideoLlama3Model_family},
    {"video_llama_3_vision", "VideoLlama3VisionModel", "FEATURE_EXTRACTION", &VideoLlama3VisionModel_family},
    {"video_llava", "VideoLlavaForConditionalGeneration", NULL, &VideoLlavaForConditionalGeneration_family},
    {"video_llava", "VideoLlavaModel", "FEATURE_EXTRACTION", &VideoLlavaModel_family},
    {"videomae", "VideoMAEForPreTraining", NULL, &VideoMAEForPreTraining_family},
    {"videomae", "VideoMAEModel", "FEATURE_EXTRACTION", &VideoMAEModel_family},
    {"videoprism", "VideoPrismClipModel", "FEATURE_EXTRACTION", &VideoPrismClipModel_family},
    {"videoprism_vision_model", "VideoPrismVisionModel", "FEATURE_EXTRACTION", &VideoPrismVisionModel_family},
    {"vilt", "ViltModel", "FEATURE_EXTRACTION", &ViltModel_family},
    {"vipllava", "VipLlavaForConditionalGeneration", NULL, &LlavaForConditionalGeneration_family},
    {"vipllava", "VipLlavaModel", "FEATURE_EXTRACTION", &LlavaModel_family},
    {"vision-text-dual-encoder", "VisionTextDualEncoderModel", "FEATURE_EXTRACTION", &VisionTextDualEncoderModel_family},
    {"visual_bert", "VisualBertForPreTraining", NULL, &VisualBertForPreTraining_family},
    {"visual_bert", "VisualBertModel", "FEATURE_EXTRACTION", &VisualBertModel_family},
    {"vit", "ViTForImageClassification", NULL, &ViTForImageClassification_family},
    {"vit", "ViTModel", "FEATURE_EXTRACTION", &ViTModel_family},
    {"vit_mae", "ViTMAEForPreTraining", NULL, &ViTMAEForPreTraining_family},
    {"vit_mae", "ViTMAEModel", "FEATURE_EXTRACTION", &ViTModel_family},
    {"vit_msn", "ViTMSNForImageClassification", NULL, &ViTMSNForImageClassification_family},
    {"vit_msn", "ViTMSNModel", "FEATURE_EXTRACTION", &ViTModel_family},
    {"vitdet", "VitDetModel", "FEATURE_EXTRACTION", &VitDetModel_family},
    {"vits", "VitsModel", "FEATURE_EXTRACTION", &VitsModel_family},
    {"vivit", "VivitModel", "FEATURE_EXTRACTION", &VivitModel_family},
    {"vjepa2", "VJEPA2Model", "FEATURE_EXTRACTION", &VJEPA2Model_family},
    {"voxtral", "VoxtralForConditionalGeneration", "SEQ_2_SEQ_LM", &VoxtralForConditionalGeneration_family},
    {"voxtral", "VoxtralModel", "FEATURE_EXTRACTION", &GlmAsrModel_family},
    {"voxtral_encoder", "VoxtralEncoder", "FEATURE_EXTRACTION", &AudioFlamingo3Encoder_family},
    {"voxtral_realtime", "VoxtralRealtimeForConditionalGeneration", "SEQ_2_SEQ_LM", &GlmAsrForConditionalGeneration_family},
    {"voxtral_realtime", "VoxtralRealtimeModel", "FEATURE_EXTRACTION", &GlmAsrModel_family},
    {"voxtral_realtime_encoder", "VoxtralRealtimeEncoder", "FEATURE_EXTRACTION", &FunAsrNanoEncoder_family},
    {"wav2vec2", "Wav2Vec2ForPreTraining", NULL, &Wav2Vec2ForPreTraining_family},
    {"wav2vec2", "Wav2Vec2ForCTC", NULL, &Wav2Vec2ForPreTraining_family},
    {"wav2vec2", "Wav2Vec2ForSequenceClassification", NULL, &Wav2Vec2ForSequenceClassification_family},
    {"wav2vec2", "Wav2Vec2Model", "FEATURE_EXTRACTION", &Wav2Vec2Model_family},
    {"wav2vec2-bert", "Wav2Vec2BertForCTC", NULL, &Wav2Vec2BertForCTC_family},
    {"wav2vec2-bert", "Wav2Vec2BertForSequenceClassification", NULL, &Wav2Vec2BertForSequenceClassification_family},
    {"wav2vec2-bert", "Wav2Vec2BertModel", "FEATURE_EXTRACTION", &Wav2Vec2BertModel_family},
    {"wav2vec2-conformer", "Wav2Vec2ConformerForPreTraining", NULL, &Wav2Vec2ConformerForPreTraining_family},
    {"wav2vec2-conformer", "Wav2Vec2ConformerForCTC", NULL, &Wav2Vec2ConformerForPreTraining_family},
    {"wav2vec2-conformer", "Wav2Vec2ConformerForSequenceClassification", NULL, &Wav2Vec2ConformerForSequenceClassification_family},
    {"wav2vec2-conformer", "Wav2Vec2ConformerModel", "FEATURE_EXTRACTION", &Wav2Vec2ConformerModel_family},
    {"wavlm", "WavLMForCTC", NULL, &WavLMForCTC_family},
    {"wavlm", "WavLMForSequenceClassification", NULL, &WavLMForSequenceClassification_family},
    {"wavlm", "WavLMModel", "FEATURE_EXTRACTION", &WavLMModel_family},
    {"wavtokenizer", "WavTokenizerModel", "FEATURE_EXTRACTION", &WavTokenizerModel_family},
    {"wavtokenizer_encoder", "WavTokenizerEncoderModel", "FEATURE_EXTRACTION", &WavTokenizerEncoderModel_family},
    {"weathernext2", "WeatherNext2Model", "FEATURE_EXTRACTION", &WeatherNext2Model_family},
    {"whisper", "WhisperForConditionalGeneration", NULL, &WhisperForConditionalGeneration_family},
    {"whisper", "WhisperForCausalLM", "CAUSAL_LM", &WhisperForCausalLM_family},
    {"whisper", "WhisperForAudioClassification", NULL, &WhisperForAudioClassification_family},
    {"whisper", "WhisperModel", "FEATURE_EXTRACTION", &Speech2TextModel_family},
    {"xclip", "XCLIPModel", "FEATURE_EXTRACTION", &XCLIPModel_family},
    {"xcodec", "XcodecModel", "FEATURE_EXTRACTION", &XcodecModel_family},
    {"xcodec2", "Xcodec2Model", "FEATURE_EXTRACTION", &Xcodec2Model_family},
    {"xglm", "XGLMForCausalLM", "CAUSAL_LM", &XGLMForCausalLM_family},
    {"xglm", "XGLMModel", "FEATURE_EXTRACTION", &XGLMModel_family},
    {"xlm", "XLMWithLMHeadModel", "CAUSAL_LM", &FlaubertWithLMHeadModel_family},
    {"xlm", "XLMModel", "FEATURE_EXTRACTION", &FlaubertModel_family},
    {"xlm", "XLMForSequenceClassification", "SEQ_CLS", &FlaubertForSequenceClassification_family},
    {"xlm", "XLMForTokenClassification", "TOKEN_CLS", &FlaubertForTokenClassification_family},
    {"xlm", "XLMForQuestionAnsweringSimple", "QUESTION_ANS", &FlaubertForQuestionAnsweringSimple_family},
    {"xlm-roberta", "XLMRobertaForMaskedLM", NULL, &CamembertForMaskedLM_family},
    {"xlm-roberta", "XLMRobertaForCausalLM", "CAUSAL_LM", &CamembertForMaskedLM_family},
    {"xlm-roberta", "XLMRobertaModel", "FEATURE_EXTRACTION", &CamembertModel_family},
    {"xlm-roberta", "XLMRobertaForSequenceClassification", "SEQ_CLS", &CamembertForSequenceClassification_family},
    {"xlm-roberta", "XLMRobertaForTokenClassification", "TOKEN_CLS", &CamembertForTokenClassification_family},
    {"xlm-roberta", "XLMRobertaForQuestionAnswering", "QUESTION_ANS", &CamembertForQuestionAnswering_family},
    {"xlm-roberta-xl", "XLMRobertaXLForMaskedLM", NULL, &CamembertForMaskedLM_family},
    {"xlm-roberta-xl", "XLMRobertaXLForCausalLM", "CAUSAL_LM", &CamembertForMaskedLM_family},
    {"xlm-roberta-xl", "XLMRobertaXLModel", "FEATURE_EXTRACTION", &CamembertModel_family},
    {"xlm-roberta-xl", "XLMRobertaXLForSequenceClassification", "SEQ_CLS", &CamembertForSequenceClassification_family},
    {"xlm-roberta-xl", "XLMRobertaXLForTokenClassification", "TOKEN_CLS", &CamembertForTokenClassification_family},
    {"xlm-roberta-xl", "XLMRobertaXLForQuestionAnswering", "QUESTION_ANS", &CamembertForQuestionAnswering_family},
    {"xlnet", "XLNetLMHeadModel", "CAUSAL_LM", &XLNetLMHeadModel_family},
    {"xlnet", "XLNetModel", "FEATURE_EXTRACTION", &XLNetModel_family},
    {"xlnet", "XLNetForSequenceClassification", "SEQ_CLS", &XLNetForSequenceClassification_family},
    {"xlnet", "XLNetForTokenClassification", "TOKEN_CLS", &XLNetForTokenClassification_family},
    {"xlnet", "XLNetForQuestionAnsweringSimple", "QUESTION_ANS", &XLNetForQuestionAnsweringSimple_family},
    {"xlstm", "xLSTMForCausalLM", "CAUSAL_LM", &xLSTMForCausalLM_family},
    {"xlstm", "xLSTMModel", "FEATURE_EXTRACTION", &xLSTMModel_family},
    {"xmod", "XmodForMaskedLM", NULL, &CamembertForMaskedLM_family},
    {"xmod", "XmodForCausalLM", "CAUSAL_LM", &CamembertForMaskedLM_family},
    {"xmod", "XmodModel", "FEATURE_EXTRACTION", &CamembertModel_family},
    {"xmod", "XmodForSequenceClassification", "SEQ_CLS", &CamembertForSequenceClassification_family},
    {"xmod", "XmodForTokenClassification", "TOKEN_CLS", &CamembertForTokenClassification_family},
    {"xmod", "XmodForQuestionAnswering", "QUESTION_ANS", &CamembertForQuestionAnswering_family},
    {"yolos", "YolosModel", "FEATURE_EXTRACTION", &YolosModel_family},
    {"yoso", "YosoForMaskedLM", NULL, &YosoForMaskedLM_family},
    {"yoso", "YosoModel", "FEATURE_EXTRACTION", &YosoModel_family},
    {"yoso", "YosoForSequenceClassification", "SEQ_CLS", &YosoForSequenceClassification_family},
    {"yoso", "YosoForTokenClassification", "TOKEN_CLS", &YosoForTokenClassification_family},
    {"yoso", "YosoForQuestionAnswering", "QUESTION_ANS", &YosoForQuestionAnswering_family},
    {"youtu", "YoutuForCausalLM", "CAUSAL_LM", &CohereForCausalLM_family},
    {"youtu", "YoutuModel", "FEATURE_EXTRACTION", &ApertusModel_family},
    {"zamba", "ZambaForCausalLM", "CAUSAL_LM", &ZambaForCausalLM_family},
    {"zamba", "ZambaModel", "FEATURE_EXTRACTION", &ZambaModel_family},
    {"zamba", "ZambaForSequenceClassification", "SEQ_CLS", &ZambaForSequenceClassification_family},
    {"zamba2", "Zamba2ForCausalLM", "CAUSAL_LM", &Zamba2ForCausalLM_family},
    {"zamba2", "Zamba2Model", "FEATURE_EXTRACTION", &Zamba2Model_family},
    {"zamba2", "Zamba2ForSequenceClassification", "SEQ_CLS", &Zamba2ForSequenceClassification_family},
    {"zaya", "ZayaForCausalLM", "CAUSAL_LM", &ZayaForCausalLM_family},
    {"zaya", "ZayaModel", "FEATURE_EXTRACTION", &ZayaModel_family},
};

/* These cannot be built from their default configuration:
 * AutoformerModel
 * CohereCompassForConditionalGeneration
 * CohereCompassModel
 * CohereCompassForCausalLM
 * CohereCompassTextModel
 * CohereCompassTextForSequenceClassification
 * ConditionalDetrModel
 * DabDetrModel
 * DeepseekOcr2ForConditionalGeneration
 * DeepseekOcr2Model
 * DeformableDetrModel
 * DetrModel
 * DinatForImageClassification
 * DinatModel
 * Gemma3nForConditionalGeneration
 * Gemma3nModel
 * TimmWrapperModel
 * Gemma4AssistantForCausalLM
 * Granite4VisionForConditionalGeneration
 * Granite4VisionModel
 * HieraForPreTraining
 * HiggsAudioV2TokenizerModel
 * InformerModel
 * LayoutLMv2Model
 * LayoutLMv2ForSequenceClassification
 * LayoutLMv2ForTokenClassification
 * LayoutLMv2ForQuestionAnswering
 * MoonshineStreamingForConditionalGeneration
 * MoonshineStreamingModel
 * OmDetTurboForObjectDetection
 * PeAudioVideoModel
 * PeAudioVideoEncoder
 * PeVideoModel
 * PeVideoEncoder
 * PerceiverForImageClassificationFourier
 * PerceiverForImageClassificationConvProcessing
 * PerceptionLMForConditionalGeneration
 * PerceptionLMModel
 * PPOCRV6MediumDetModel
 * Qwen4ExpForConditionalGeneration
 * Qwen4ExpForCausalLM
 * Qwen4ExpModel
 * Qwen4ExpForCausalLM
 * Qwen4ExpTextModel
 * ReformerModelWithLMHead
 * T5Gemma2Encoder
 * TableTransformerModel
 * TimeSeriesTransformerModel
 * TimmBackbone
 * TimmWrapperForImageClassification
 * TimmWrapperModel
 * VoxtralRealtimeTextModel
 */
