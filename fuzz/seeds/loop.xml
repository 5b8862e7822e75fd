<net name="loop" version="11" batch="1">
<layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="?,2..9" element_type="f32"/><output><port id="0" precision="FP32" names="x,in"><dim>-1</dim><dim>-1</dim></port></output></layer>
<layer id="1" name="trips" type="Const" version="opset1"><data element_type="i64" shape="" offset="8" size="8"/><output><port id="0"></port></output></layer>
<layer id="2" name="on" type="Const" version="opset1"><data element_type="boolean" shape="" offset="0" size="1"/><output><port id="0"></port></output></layer>
<layer id="3" name="loop" type="Loop" version="opset5"><input><port id="0"></port><port id="1"></port><port id="2"></port><port id="3"></port></input><output><port id="4"><dim>-1</dim><dim>-1</dim></port></output>
<port_map>
<input external_port_id="-1" internal_layer_id="0" purpose="current_iteration"/>
<input external_port_id="2" internal_layer_id="1" axis="1" start="0" end="-1" stride="1" part_size="1"/>
<input external_port_id="3" internal_layer_id="2"/>
<output external_port_id="4" internal_layer_id="4"/>
<output external_port_id="-1" internal_layer_id="6" purpose="execution_condition"/>
</port_map>
<back_edges><edge from-layer="4" to-layer="2"/></back_edges>
<body><layers>
<layer id="0" name="i" type="Parameter" version="opset1"><data shape="" element_type="i64"/><output><port id="0"></port></output></layer>
<layer id="1" name="row" type="Parameter" version="opset1"><data shape="?,1" element_type="f32"/><output><port id="0"><dim>-1</dim><dim>1</dim></port></output></layer>
<layer id="2" name="acc" type="Parameter" version="opset1"><data shape="?,?" element_type="f32"/><output><port id="0"><dim>-1</dim><dim>-1</dim></port></output></layer>
<layer id="3" name="more" type="Concat" version="opset1"><data axis="1"/><input><port id="0"></port><port id="1"></port></input><output><port id="2"></port></output></layer>
<layer id="4" name="r4" type="Result" version="opset1"><input><port id="0"></port></input></layer>
<layer id="5" name="go" type="Less" version="opset1"><input><port id="0"></port><port id="1"></port></input><output><port id="2"></port></output></layer>
<layer id="6" name="r6" type="Result" version="opset1"><input><port id="0"></port></input></layer>
<layer id="7" name="n" type="Const" version="opset1"><data element_type="i64" shape="" offset="8" size="8"/><output><port id="0"></port></output></layer>
</layers>
<edges>
<edge from-layer="2" from-port="0" to-layer="3" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="3" to-port="1"/>
<edge from-layer="3" from-port="2" to-layer="4" to-port="0"/>
<edge from-layer="0" from-port="0" to-layer="5" to-port="0"/>
<edge from-layer="7" from-port="0" to-layer="5" to-port="1"/>
<edge from-layer="5" from-port="2" to-layer="6" to-port="0"/>
</edges></body></layer>
<layer id="4" name="r4" type="Result" version="opset1"><input><port id="0"></port></input></layer>
</layers>
<edges>
<edge from-layer="1" from-port="0" to-layer="3" to-port="0"/>
<edge from-layer="2" from-port="0" to-layer="3" to-port="1"/>
<edge from-layer="0" from-port="0" to-layer="3" to-port="2"/>
<edge from-layer="0" from-port="0" to-layer="3" to-port="3"/>
<edge from-layer="3" from-port="4" to-layer="4" to-port="0"/>
</edges>
</net>
